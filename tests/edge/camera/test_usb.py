import sys

import cv2
import numpy as np
import pytest

from cottonscout.camera import CameraError, NoCameraError, open_camera, usb


@pytest.fixture
def plug(monkeypatch, tmp_path):
    """Plugs in a device that has some frames to give. No test may open a real camera."""
    frames = {}

    class Capture:
        def __init__(self, index):
            self.index = index

        def set(self, name, value):
            return True

        def grab(self):
            frames[self.index] -= 1
            return frames[self.index] >= 0

        def read(self):
            return (True, np.full((4, 4, 3), (10, 30, 200), np.uint8)) if self.grab() else (False, None)

        def release(self):
            pass

    def plug_in(index, count):
        frames[index] = count
        (tmp_path / f"video{index}").touch()

    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setitem(sys.modules, "picamera2", None)
    monkeypatch.setattr("cottonscout.camera.choice.is_jetson", bool)
    monkeypatch.setattr(usb, "DEVICES", tmp_path)
    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    return plug_in


def test_auto_passes_over_a_device_with_no_picture_and_reads_rgb_until_unplugged(plug):
    plug(0, 0)
    plug(2, 2)
    camera = open_camera("auto")
    assert camera.name == "Camera 2"
    assert tuple(camera.read().pixels[0, 0]) == (200, 30, 10)
    with pytest.raises(CameraError, match="plug it in again"):
        camera.read()


def test_with_no_camera_the_message_names_what_else_to_try(plug):
    plug(10, 5)  # A Pi's codec.
    with pytest.raises(NoCameraError, match=r"cottonscout demo.*cottonscout diagnose"):
        open_camera("auto")


def test_each_fault_has_its_remedy(plug, monkeypatch):
    with pytest.raises(NoCameraError, match="not plugged in"):
        open_camera("0")
    plug(0, 0)
    with pytest.raises(CameraError, match="busy"):
        open_camera("0")
    monkeypatch.setattr(usb.os, "access", lambda *_: False)
    with pytest.raises(CameraError, match="usermod -aG video"):
        open_camera("0")
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(CameraError, match="Privacy & Security"):
        open_camera("0")
