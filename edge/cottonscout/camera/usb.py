"""USB cameras and a Mac's own, through OpenCV."""

import os
import sys
from pathlib import Path

import cv2
import numpy as np

from cottonscout.camera.frames import CameraError, Frame, NoCameraError

WIDTH, HEIGHT = 1280, 720
DEVICES = Path("/dev")
_FIRST_CODEC_INDEX = 10  # A Pi lists its codecs as video10 and up.
_MAX_INDEX = 99  # OpenCV reads the hundreds of an index as the number of a backend.


def usb_indices() -> list[int]:
    if sys.platform != "linux":
        return [0]
    return [index for index in range(_FIRST_CODEC_INDEX) if (DEVICES / f"video{index}").exists()]


class UsbCamera:
    def __init__(self, index: int) -> None:
        self.name = f"Camera {index}"
        device = DEVICES / f"video{index}"
        if index > _MAX_INDEX or (sys.platform == "linux" and not device.exists()):
            raise NoCameraError(f"{self.name} is not plugged in. Check its cable.")
        if sys.platform == "linux" and not os.access(device, os.R_OK | os.W_OK):
            raise CameraError(
                f"{self.name} may not be used by you. Run `sudo usermod -aG video $USER`, then log in again."
            )
        self._capture = cv2.VideoCapture(index)
        # Uncompressed, USB 2 carries only about ten frames a second of this size.
        self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, WIDTH)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, HEIGHT)
        if not self._capture.grab():  # A busy camera opens, and fails only here.
            self.close()
            raise CameraError(f"{self.name} {_why_it_gives_nothing()}")

    def read(self) -> Frame:
        delivered, bgr = self._capture.read()
        if not delivered:
            raise CameraError(f"{self.name} has stopped sending pictures. Unplug it and plug it in again.")
        return Frame(np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8))

    def close(self) -> None:
        self._capture.release()


def _why_it_gives_nothing() -> str:
    if sys.platform == "darwin":
        return (
            "is missing or denied. Allow your terminal under System Settings > Privacy & Security > Camera. "
            "Without a camera, try `cottonscout demo` or `cottonscout diagnose PHOTO`."
        )
    return "gives no picture and may be busy. Close the program that is using it, or plug it in again."
