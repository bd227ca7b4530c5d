"""Videos and folders of photos, played over and over at the pace of a camera."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from cottonscout.camera.frames import CameraError, Frame
from cottonscout.errors import PhotoError
from cottonscout.photos import find_photos, read_photo

FRAMES_PER_SECOND = 30.0
SECONDS_PER_PHOTO = 3.0
_SHORT_SIDE = 720


class Pace:
    """Spaces calls evenly. After a hold-up it does not rush to catch up."""

    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._due = 0.0

    def wait(self) -> None:
        now = time.monotonic()
        time.sleep(max(0.0, self._due - now))
        self._due = max(self._due + self._interval, now)


class VideoCamera:
    def __init__(self, path: Path) -> None:
        self.name, self._path, self._lap = path.name, path, 0
        self._capture = self._open()
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self._pace = Pace(rate if 0 < rate <= 240 else FRAMES_PER_SECOND)

    def _open(self) -> cv2.VideoCapture:
        # Resolved, so that no name is taken for an address. More threads would each hold frames.
        capture = cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_ANY, [cv2.CAP_PROP_N_THREADS, 1])
        if not capture.grab():
            capture.release()
            raise CameraError(f"{self._path} is not a video that can be read.")
        return capture

    def read(self) -> Frame:
        self._pace.wait()
        decoded, bgr = self._capture.retrieve()
        if not decoded:
            raise CameraError(f"{self._path} is damaged.")
        while min(bgr.shape[:2]) >= 2 * _SHORT_SIDE:
            bgr = cv2.resize(bgr, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        frame = Frame(np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8), lap=self._lap)
        if not self._capture.grab():
            self._capture.release()
            self._capture, self._lap = self._open(), self._lap + 1
        return frame

    def close(self) -> None:
        self._capture.release()


class FolderCamera:
    """Shows each photo for a few seconds, passing over those that cannot be read."""

    def __init__(self, path: Path, seconds_per_photo: float = SECONDS_PER_PHOTO) -> None:
        self.name = path.resolve().name
        self._seconds = seconds_per_photo
        self._photos = _laps_of(path)
        self._frame = next(self._photos)
        self._until: float | None = None
        self._pace = Pace(FRAMES_PER_SECOND)

    def read(self) -> Frame:
        self._pace.wait()
        if self._until is not None and time.monotonic() >= self._until:
            self._frame, self._until = next(self._photos), None
        self._until = self._until or time.monotonic() + self._seconds
        return self._frame

    def close(self) -> None:
        pass


def _laps_of(folder: Path) -> Iterator[Frame]:
    for lap in itertools.count():
        shown, fault = False, f"{folder} holds no photos."
        for path in find_photos(folder):
            try:
                yield Frame(read_photo(path, _SHORT_SIDE), path, lap)
                shown = True
            except PhotoError as error:
                fault = f"{folder} holds no photo that can be read. {error}"
        if not shown:
            raise CameraError(fault)
