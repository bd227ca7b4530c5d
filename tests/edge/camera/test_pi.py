"""Against a stand-in that behaves as the source of picamera2 0.3 does. No real Pi has run this."""

import concurrent.futures
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from cottonscout.camera import CameraError, NoCameraError, open_camera

RED = (200, 30, 10)
MODULE = {"Id": "/base/soc/i2c0mux/i2c@1/imx708@1a", "Model": "imx708", "Num": 0}
WEBCAM = {"Id": "/base/scb/pcie@7d500000/pci@0,0/usb@0,0-1.3:1.0-046d:0825", "Model": "C270", "Num": 0}


@pytest.fixture
def pi(monkeypatch):
    board = SimpleNamespace(cameras=[MODULE], autofocus=True, busy=False, loose=False, opened=None)

    class Picamera2:
        @staticmethod
        def global_camera_info():
            return board.cameras

        def __init__(self):
            if board.busy:
                raise RuntimeError("Camera __init__ sequence did not complete.")
            self.camera_controls = dict.fromkeys(["Brightness", *["AfMode", "AfRange"] * board.autofocus])
            self.controls, self.started, self.jobs, self.is_open = {}, False, 0, True
            board.opened = self

        def create_video_configuration(self, main):
            return {"main": {"format": "XBGR8888", "size": (1280, 720)} | main, "controls": {}}

        def configure(self, config):
            self.main, self.controls = config["main"], dict(config["controls"])

        def set_controls(self, controls):
            for name in controls.keys() - self.camera_controls.keys():
                raise RuntimeError(f"Control {name} is not advertised by libcamera")
            self.controls |= controls

        def start(self):
            self.started = True

        def capture_array(self, name="main", wait=None):
            if board.loose or not self.started:
                assert wait not in (None, True), "this would wait for ever"
                self.jobs += 1
                raise concurrent.futures.TimeoutError
            pixel = {"BGR888": RED, "RGB888": RED[::-1], "XBGR8888": (*RED, 255)}[self.main["format"]]
            return np.full((*self.main["size"][::-1], len(pixel)), pixel, np.uint8)

        def cancel_all_and_flush(self):
            self.jobs = 0

        def close(self):
            assert not self.jobs, "stopping would queue behind the capture for ever"
            self.is_open = False

    controls = SimpleNamespace(AfModeEnum=SimpleNamespace(Continuous=2), AfRangeEnum=SimpleNamespace(Full=2))
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=Picamera2))
    monkeypatch.setitem(sys.modules, "libcamera", SimpleNamespace(controls=controls))
    return board


@pytest.mark.parametrize("autofocus, controls", [(True, {"AfMode": 2, "AfRange": 2}), (False, {})])
def test_gives_rgb_and_focuses_where_it_can(pi, autofocus, controls):
    pi.autofocus = autofocus
    camera = open_camera("auto")
    assert camera.name == "Pi camera imx708"
    assert tuple(camera.read().pixels[0, 0]) == RED
    assert pi.opened.controls == controls


def test_a_loose_cable_times_out_and_frees_the_camera(pi):
    camera = open_camera("picamera2")
    pi.loose = True
    with pytest.raises(CameraError, match="ribbon cable"):
        camera.read()
    camera.close()
    assert not pi.opened.is_open


@pytest.mark.parametrize("cameras", [[], [WEBCAM]])
def test_no_module(pi, cameras):
    pi.cameras = cameras
    with pytest.raises(NoCameraError, match="No Pi camera"):
        open_camera("picamera2")


def test_auto_says_that_the_camera_is_busy_and_not_that_there_is_none(pi, monkeypatch, tmp_path):
    monkeypatch.setattr("cottonscout.camera.choice.usb_indices", list)
    pi.busy = True
    with pytest.raises(CameraError, match="is busy"):
        open_camera("auto")
