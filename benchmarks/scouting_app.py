"""The real app in a pseudo-terminal, held to one core: frames on screen, time to answer a key, and memory.

    python benchmarks/scouting_app.py video ../shared/data/cotton walk.mp4
    python benchmarks/scouting_app.py pace walk.mp4 --size 80x24
    python benchmarks/scouting_app.py memory walk.mp4 --minutes 30

Linux only. Everything is read from outside the process: its terminal output, and /proc.
"""

import csv
import fcntl
import math
import os
import pty
import random
import re
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import cv2
import numpy as np

from cottonscout.photos import read_photo

# A key, its name, and words that reach the terminal only once it has been answered.
TOUR = (
    (" ", "space", rb"Saving a|Saved"),
    ("u", "undo", rb"Undoing|Undone|Nothing to undo"),
    ("x", "spot check", rb"Saving a|Saved"),
    ("a", "auto", rb"Auto is on"),
    ("a", "auto", rb"Auto is off"),
    ("h", "history", rb"Model:|No leaves yet"),
    ("\x7f", "backspace", rb"Spot check"),
    ("s", "summary", rb"by walk|No field has"),
    ("\x7f", "backspace", rb"Spot check"),
    ("g", "guide", rb"Read on"),
    ("\x1b", "escape", rb"Spot check"),
)


class RunningApp:
    def __init__(self, process: subprocess.Popen[bytes], terminal: int, rows: int) -> None:
        self.process, self._terminal = process, terminal
        self.frames = 0
        self._picture_row = f"\x1b[{rows // 2};1H".encode()  # Only the viewfinder starts this line.
        self._wanted: re.Pattern[bytes] | None = None
        self._seen = threading.Event()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        tail = b""
        with suppress(OSError):
            while chunk := os.read(self._terminal, 1 << 16):
                self.frames += (tail[1 - len(self._picture_row) :] + chunk).count(self._picture_row)
                if self._wanted and self._wanted.search(tail + chunk):
                    self._seen.set()
                tail = (tail + chunk)[-20:]

    def press(self, key: str, answer: bytes = b"") -> float:
        """Milliseconds from the key to its answer."""
        self._wanted = re.compile(answer)
        self._seen.clear()
        start = time.perf_counter()
        os.write(self._terminal, key.encode())
        if not self._seen.wait(300):
            raise click.ClickException(f"the app did not answer {key!r} with {answer!r}")
        self._wanted = None
        return 1e3 * (time.perf_counter() - start)

    def megabytes(self, name: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{name}:")[2].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def running_app(video: str, size: str, options: tuple[str, ...]) -> Iterator[RunningApp]:
    columns, rows = map(int, size.split("x"))
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    core = str(max(os.sched_getaffinity(0)))
    command = [sys.executable, "-m", "cottonscout", "--camera", video, "--field", "Benchmark", *options]
    with tempfile.TemporaryDirectory() as home:
        settings = {"COTTONSCOUT_HOME": home, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        process = subprocess.Popen(
            ["taskset", "-c", core, *command],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=os.environ | settings,
        )
        try:
            app = RunningApp(process, ours, rows)
            app.press("", rb"A new walk")
            yield app
        finally:
            process.terminate()
            process.wait()


@click.group(help=__doc__)
def main() -> None:
    pass


size_option = click.option("--size", default="80x24", show_default=True)
scout_options = click.argument("options", nargs=-1)


@main.command()
@click.argument("data", type=Path)
@click.argument("out")
@click.option("--leaves", default=20)
def video(data: Path, out: str, leaves: int) -> None:
    """Film validation photos as a shaking hand would: three seconds each, with a blurred pan between."""
    with (data / "labels.csv").open(encoding="utf-8") as stream:
        groups = {row["group"]: row for row in csv.DictReader(stream) if row["split"] == "val"}
    by_label = defaultdict(list)
    for row in random.Random(0).sample(list(groups.values()), len(groups)):
        by_label[row["label"]].append(row["path"])
    paths = [found[turn] for turn in range(leaves) for found in by_label.values() if turn < len(found)]
    photos = [cv2.resize(read_photo(data / path)[..., ::-1], (640, 480)) for path in paths[:leaves]]
    writer = cv2.VideoWriter(out, cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 480))
    for photo, following in zip(photos, photos[1:] + photos[:1], strict=True):
        for number in range(90):
            t = number / 30
            shake = cv2.getRotationMatrix2D((320, 240), 2 * math.sin(2 * t), 1.03 + 0.02 * math.sin(t))
            shake[:, 2] += (9 * math.sin(3 * t), 7 * math.cos(2.3 * t))
            frame = cv2.warpAffine(photo, shake, (640, 480), borderMode=cv2.BORDER_REFLECT)
            writer.write(cv2.blur(frame, (9, 1)) if number % 7 == 3 else frame)
        for left in range(53, 640, 53):
            writer.write(cv2.blur(np.hstack([frame, following])[:, left : left + 640], (35, 1)))
    writer.release()


@main.command()
@click.argument("video")
@size_option
@click.option("--seconds", default=8.0)
@click.option("--tours", default=5)
@click.option("--explain", is_flag=True, help="Also run LIME, and time a key while it runs.")
@scout_options
def pace(video: str, size: str, seconds: float, tours: int, explain: bool, options: tuple[str, ...]) -> None:
    """Frames a second, key times and peak memory. Options after `--` go to `scout`."""
    with running_app(video, size, options) as app:
        time.sleep(1)
        frames, cpu = app.frames, app.cpu_seconds()
        time.sleep(seconds)
        rate, load = (app.frames - frames) / seconds, (app.cpu_seconds() - cpu) / seconds
        click.echo(f"{size}: {rate:.1f} frames a second on screen, using {load:.0%} of one core")
        times, pauses = defaultdict(list), random.Random(0)
        for key, name, answer in TOUR * tours:
            times[name].append(app.press(key, answer))
            time.sleep(pauses.uniform(0.25, 0.35))
        for name, ms in times.items():
            click.echo(f"  {name:<11} median {statistics.median(ms):5.1f} ms, worst {max(ms):5.1f} ms")
        click.echo(f"  peak memory {app.megabytes('VmHWM'):.0f} MB")
        if explain:
            app.press("h", rb"Model:|No leaves yet")
            app.press("e", rb"Working")
            time.sleep(0.3)
            click.echo(f"  cancelling LIME {app.press(chr(127), rb'Correct'):.1f} ms")
            time.sleep(0.3)
            click.echo(f"  LIME {app.press('e', rb'against it') / 1e3:.1f} s")
            click.echo(f"  peak memory with LIME {app.megabytes('VmHWM'):.0f} MB")


@main.command()
@click.argument("video")
@size_option
@click.option("--minutes", default=30)
@scout_options
def memory(video: str, size: str, minutes: int, options: tuple[str, ...]) -> None:
    """Resident memory each minute, with a leaf saved every ten seconds and the screens opened each minute."""
    with running_app(video, size, options) as app:
        began = time.monotonic()
        for minute in range(1, minutes + 1):
            for key, _, answer in TOUR[5:]:
                app.press(key, answer)
                time.sleep(0.5)
            while (left := began + 60 * minute - time.monotonic()) > 0:
                time.sleep(min(10, left))
                app.press(" ")
            click.echo(f"minute {minute}: {app.megabytes('VmRSS'):.1f} MB, {app.frames} frames so far")
        click.echo(f"peak {app.megabytes('VmHWM'):.1f} MB")


if __name__ == "__main__":
    main()
