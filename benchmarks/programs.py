"""`cottonscout diagnose` as a whole program, start-up and log included, against a bare script.

python benchmarks/programs.py cold|batch|grainy    # under `taskset -c 0` for one core
"""

import io
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from leaves import camera_frames
from PIL import Image
from race import judge, race

PHONE_GRAIN = 7  # Gives files of about 3 MB.
BARE = (sys.executable, Path(__file__).with_name("peers.py"))
OURS = (Path(sys.executable).with_name("cottonscout"), "diagnose", "--tier", "fast")


def phone_photos(folder, count, grain):
    """Real photos enlarged to 12 MP. Decoding time depends on file size, which `grain` raises."""
    noise = np.random.default_rng(0).integers(-grain, grain + 1, (3000, 4000, 1), np.int16)
    pictures = []
    for frame in camera_frames(min(count, 10), (4000, 3000)):
        pictures.append(io.BytesIO())
        Image.fromarray((frame + noise).clip(0, 255).astype(np.uint8)).save(pictures[-1], "JPEG", quality=92)
    paths = [folder / f"{number:03}.jpg" for number in range(count)]
    for number, path in enumerate(paths):  # A byte after the end makes each a new photo to the log.
        path.write_bytes(pictures[number % len(pictures)].getvalue() + bytes([number]))
    return paths


def race_programs(folder, inputs, rounds):
    # Both run from compiled bytecode, as they would after `pip install`.
    environment = os.environ | {
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }

    def run(command, photos):
        # A batch gets a new log each time, since photos that a log knows are not written again.
        home = {"COTTONSCOUT_HOME": tempfile.mkdtemp(dir=folder) if len(photos) > 1 else str(folder)}
        subprocess.run([*command, *photos], env=environment | home, check=True, capture_output=True)

    commands = {"bare script": BARE, "diagnose": OURS, "diagnose --no-log": (*OURS, "--no-log")}
    rivals = {name: partial(run, command) for name, command in commands.items()}
    for rival in rivals.values():
        rival(inputs[0][:1])
    ms = race(rivals, inputs, rounds)
    for name, taken in ms.items():
        print(f"  {name:<20}{taken:9.0f} ms")
    return ms


def cold(folder):
    small = [folder / f"frame{number}.jpg" for number in range(21)]
    for path, frame in zip(small, camera_frames(len(small)), strict=True):
        Image.fromarray(frame).save(path, quality=92)
    for size, photos in (("640x480", small), ("12 MP", phone_photos(folder, len(small), PHONE_GRAIN))):
        ms = race_programs(folder, [[path] for path in photos], rounds=len(photos))
        judge(
            f"Cold start on a {size} JPEG, over the bare script's",
            ms["diagnose"] / ms["bare script"],
            "x",
            at_most=1.5,
        )


def batch(folder, grain=0):
    photos = phone_photos(folder, 200, grain)
    megabytes = sum(path.stat().st_size for path in photos) / len(photos) / 1e6
    ms = race_programs(folder, [photos], rounds=3)
    judge(f"200 JPEGs of 12 MP and {megabytes:.1f} MB", ms["bare script"] / ms["diagnose"], "x", at_least=3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"cold": cold, "batch": batch, "grainy": partial(batch, grain=PHONE_GRAIN)}[sys.argv[1]](
            Path(scratch)
        )
