"""Time and peak memory of each command on a usual job and on one ten times its size.

    python benchmarks/scale.py [photos|video]

`logbook_scale.py` and `audit_copies.py` do the same for the log and the audit.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from leaves import camera_frames, labelled_photos
from race import whole_run

COMMAND = (sys.executable, "-m", "cottonscout")
API = """
import sys, pathlib, cottonscout
diagnoser = cottonscout.Diagnoser(tier="fast")
for path in pathlib.Path(sys.argv[1]).rglob("*.jpg"):
    diagnoser.diagnose(path)
"""
# A replay keeps to the video's own pace, so this one is told not to wait.
REPLAY = """
import sys
from cottonscout.camera import open_camera, replay
replay.Pace.wait = lambda self: None
camera = open_camera(sys.argv[1])
while not camera.read().lap and sys.argv[2:]:
    pass
"""


def measure(name, size, command, home):
    seconds, megabytes = whole_run(command, home)
    print(f"{name:<34}{size:>16}{seconds:8.1f} s{megabytes:6.0f} MB", flush=True)


def write_photos(folder, count):
    """Bytes after the end make each a new photo to the log."""
    single = [(path, label) for path, label in labelled_photos("val") if label.isidentifier()]
    for number in range(count):
        path, label = single[number * 7 % len(single)]
        (folder / label).mkdir(parents=True, exist_ok=True)
        (folder / label / f"{number}.jpg").write_bytes(path.read_bytes() + str(number).encode())


def photos(scratch):
    for count in (1000, 10_000):
        folder, home = scratch / f"photos{count}", scratch / f"home{count}"
        write_photos(folder, count)
        commands = {
            "diagnose --tier fast": (*COMMAND, "diagnose", folder, "--tier=fast", "--field=North"),
            "diagnose": (*COMMAND, "diagnose", folder, "--field=North"),
            "Diagnoser(tier='fast'), in a loop": (sys.executable, "-c", API, folder),
            "evaluate --tier fast": (*COMMAND, "evaluate", folder, "--tier=fast"),
            "log export, html": (*COMMAND, "log", "export", "--out", home / "report.html"),
            "log export, archive": (*COMMAND, "log", "export", "--out", home / "log.zip"),
        }
        for name, command in commands.items():
            measure(name, f"{count:,} photos", command, home)
        measure("log import", f"{count:,} photos", (*COMMAND, "log", "import", home / "log.zip"), home / "b")


def write_video(path, minutes):
    import cv2

    frames = camera_frames(20, (320, 240))
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (320, 240))
    for number in range(minutes * 60 * 30):
        writer.write(frames[number // 90 % len(frames)])
    writer.release()


def video(scratch):
    for minutes in (12, 120):
        path = scratch / f"{minutes}.mp4"
        with ProcessPoolExecutor(1) as pool:  # A child's peak starts from its parent's.
            pool.submit(write_video, path, minutes).result()
        measure("Video: first frame", f"{minutes} minutes", (sys.executable, "-c", REPLAY, path), scratch)
        measure(
            "Video: every frame", f"{minutes} minutes", (sys.executable, "-c", REPLAY, path, "all"), scratch
        )


if __name__ == "__main__":
    for job in sys.argv[1:] or ("photos", "video"):
        with tempfile.TemporaryDirectory() as scratch:
            {"photos": photos, "video": video}[job](Path(scratch))
