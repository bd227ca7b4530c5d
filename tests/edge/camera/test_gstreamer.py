import shutil
import subprocess
from contextlib import closing

import pytest

from cottonscout.camera import CameraError, NoCameraError, open_camera
from cottonscout.camera.gstreamer import GStreamerCamera


@pytest.fixture
def pipeline():
    if (
        not shutil.which("gst-inspect-1.0")
        or subprocess.run(["gst-inspect-1.0", "--exists", "videotestsrc"]).returncode
    ):
        pytest.skip("needs gstreamer1.0-tools and gstreamer1.0-plugins-base")
    return lambda source, timeout_s=30: GStreamerCamera("Test camera", source, "Do this.", timeout_s)


def test_frames_are_whole_and_in_rgb_order(pipeline):
    with closing(
        pipeline("videotestsrc is-live=true pattern=solid-color foreground-color=0xffc81e0a")
    ) as camera:
        for _ in range(3):
            pixels = camera.read().pixels
            assert pixels.shape == (720, 1280, 3)
            assert (pixels == (200, 30, 10)).all()


def test_a_stream_that_ends(pipeline):
    with (
        closing(pipeline("videotestsrc is-live=true num-buffers=3")) as camera,
        pytest.raises(CameraError, match=r"its stream ended\. Do this"),
    ):
        for _ in range(3):
            camera.read()


def test_a_stream_that_hangs(pipeline):
    with pytest.raises(CameraError, match="stopped sending"):
        pipeline("videotestsrc is-live=true ! identity sleep-time=20000000", timeout_s=0.3)


def test_gstreamers_own_complaint_is_passed_on(pipeline):
    with pytest.raises(CameraError, match="nosuchsource"):
        pipeline("nosuchsource")


def test_without_gstreamer(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NoCameraError, match=r"apt install gstreamer1\.0-tools"):
        open_camera("jetson")
