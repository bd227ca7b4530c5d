"""Nothing on the device opens a network connection, gpsd aside."""

import json
import socket
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec

import pytest
from PIL import Image

from cottonscout.camera import CameraError, open_camera

WATCHED = """
import json, sys
from cottonscout.cli import main

def watch(event, details):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print("NETWORK", details, flush=True)

sys.addaudithook(watch)
for command in json.loads(sys.argv[1]):
    try:
        main(command)
    except SystemExit as end:
        assert not end.code, command
"""


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


def test_only_gpsd_is_ever_called(make_bundle, paint_leaf, home, server, tmp_path):
    port = server.getsockname()[1]
    (home / "settings.toml").write_text(f"gpsd_port = {port}")
    Image.fromarray(paint_leaf(spot=0.2)).save(tmp_path / "leaf.jpg")
    model = f"--model={make_bundle().folder}"
    explain = ["--explain=why"] if find_spec("lime") else []
    commands = [
        ["demo", model],
        ["diagnose", "leaf.jpg", model, "--field=North", "--masks=masks", *explain],
        *(["log", "export", f"--out=log.{ending}"] for ending in ("csv", "geojson", "html", "zip")),
        ["log", "import", "log.zip"],
        ["log", "summary"],
        ["bench", model, "--tier=fast", "--threads=1", "--seconds=0.01"],
        ["doctor", model, "--camera=leaf.jpg"],
    ]
    shown = subprocess.run(
        [sys.executable, "-c", WATCHED, json.dumps(commands)], cwd=tmp_path, capture_output=True, text=True
    )
    assert shown.returncode == 0, shown.stderr
    calls = [line for line in shown.stdout.splitlines() if line.startswith("NETWORK")]
    assert calls and all(f"'127.0.0.1', {port}" in call for call in calls)


def test_a_playlist_given_as_a_video_fetches_nothing(server, tmp_path):
    address = f"http://127.0.0.1:{server.getsockname()[1]}/walk.ts"
    playlist = tmp_path / "walk.m3u8"
    playlist.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n")
    for choice in (playlist, address):
        with suppress(CameraError):
            open_camera(str(choice))
        with pytest.raises(BlockingIOError):
            server.accept()
