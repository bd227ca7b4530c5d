"""`scout` and `demo` as users start them."""

import json
import os
import pty
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import cv2
import pytest
from click.testing import CliRunner

from cottonscout.cli import main
from cottonscout.logbook import Logbook


@contextmanager
def in_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "linux", "COLORTERM": "", "COLUMNS": "80", "LINES": "24"}
    command = [sys.executable, "-m", "cottonscout", *map(str, arguments)]
    process, shown = (
        subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment),
        bytearray(),
    )

    def press(keys, words):
        """Without words to wait for, waits for the app to end."""
        os.write(ours, keys.encode())
        deadline = time.monotonic() + 60
        while words.encode() not in shown if words else process.poll() is None:
            assert time.monotonic() < deadline and not (words and process.poll()), shown[-2000:]
            if select.select([ours], [], [], 0.05)[0]:
                shown.extend(os.read(ours, 1 << 16))
        return shown

    try:
        press.process = process
        yield press
        press("q", "")
        assert process.returncode == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.fixture
def gpsd(home):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (home / "settings.toml").write_text(f"gpsd_port = {server.getsockname()[1]}\n")
        yield server


def test_a_video_is_scouted_on_a_console_without_the_live_position(make_bundle, paint_leaf, tmp_path, gpsd):
    writer = cv2.VideoWriter(str(tmp_path / "walk.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480))
    for _ in range(5):
        writer.write(paint_leaf(spot=0.1)[..., ::-1].copy())
    writer.release()
    with in_terminal(
        "--camera", tmp_path / "walk.avi", "--field", "North", "--model", make_bundle().folder
    ) as press:
        press("", "% sure")
        shown = press(" ", "Saved sample")
    assert b"38;2;" not in shown and b"38;5;" not in shown
    with Logbook() as log:
        assert [(record.field, record.label, record.position) for record in log.records()] == [
            ("North", "spot", None)
        ]
    assert not select.select([gpsd], [], [], 0)[0]


def test_the_app_outlives_a_missing_camera_and_follows_gpsd(make_bundle, gpsd):
    with in_terminal("--camera", "99", "--model", make_bundle().folder) as press:
        press("", "not plugged in")
        link, _ = gpsd.accept()
        with link:
            fix = {"class": "TPV", "mode": 3, "time": "2026-08-10T09:30:00Z", "lat": 21.1, "lon": 79.0}
            press("", "no GPS")
            link.sendall(json.dumps(fix).encode() + b"\n")
            press("", "GPS fix")
        press.process.send_signal(signal.SIGCONT)
        press("?", "Walk the field")
        press.process.terminate()
        assert press("", "").count(b"\x1b[?1049h") == 1, "it took the screen, and the keys, a second time"


def test_the_demo_keeps_out_of_the_users_log(make_bundle, home):
    with in_terminal("demo", "--model", make_bundle().folder) as press:
        press("", "DEMO: drawn leaves")
        press("", "█")
        press(" ", "Saved")
    assert not list(home.iterdir())


def test_the_demo_prints_when_there_is_no_terminal(make_bundle, home):
    result = CliRunner().invoke(main, ["demo", "--model", str(make_bundle().folder)])
    assert result.exit_code == 0
    assert "drawn, not photographed" in result.output
    assert result.output.count(" ms\n") == 8
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    "camera, message", [("gone.mp4", "no video file or folder"), ("leaf.png", "needs a terminal")]
)
def test_scout_says_what_is_wrong(make_bundle, paint_leaf, tmp_path, gpsd, camera, message):
    cv2.imwrite(str(tmp_path / "leaf.png"), paint_leaf())
    result = CliRunner().invoke(
        main, ["--camera", str(tmp_path / camera), "--model", str(make_bundle().folder)]
    )
    assert result.exit_code == 1
    assert message in result.output
