"""Keeps a camera read and open, so that a slow reader sees the present and a fault is survived."""

import threading
import time
from collections.abc import Callable
from contextlib import closing

from cottonscout.camera.frames import READ_TIMEOUT_S, Camera, CameraError, Frame
from cottonscout.errors import CottonscoutError

RETRY_S = 2.0
HUNG_S = 2 * READ_TIMEOUT_S
_MAX_STUCK_READERS = 3
_HUNG = "The camera has hung. Unplug it and plug it in again; if that fails, restart the device."


class Feed:
    """Holds only the newest frame. Starts with `camera` if one is open already, then uses `opener`."""

    def __init__(
        self,
        opener: Callable[[], Camera],
        camera: Camera | None = None,
        retry_s: float = RETRY_S,
        hung_s: float = HUNG_S,
    ) -> None:
        self.name = camera.name if camera else ""
        self._opener, self._retry_s, self._hung_s = opener, retry_s, hung_s
        self._news = threading.Condition()
        self._closed = threading.Event()
        self._frame: Frame | None = None
        self._fault: str | None = None
        self._readers: list[threading.Thread] = []
        self._start_reader(camera)

    def take(self, timeout_s: float) -> Frame | None:
        """The newest frame not yet taken; None if none comes in time. Raises while the camera is at fault."""
        with self._news:
            self._news.wait_for(lambda: self._frame is not None, timeout_s)
            frame, self._frame = self._frame, None
            if frame:
                return frame
            if time.monotonic() - self._heard_at > self._hung_s:
                self._fault = _HUNG
                # A call that is stuck in a driver cannot be interrupted, only left behind.
                self._readers = [reader for reader in self._readers if reader.is_alive()]
                if len(self._readers) < _MAX_STUCK_READERS:
                    self._start_reader(None)
            if self._fault:
                raise CameraError(self._fault)
            return None

    def close(self) -> None:
        self._closed.set()
        self._reader.join(1.5)

    def _start_reader(self, camera: Camera | None) -> None:
        self._heard_at = time.monotonic()
        self._reader = threading.Thread(target=self._read, args=[camera], name="camera", daemon=True)
        self._readers.append(self._reader)
        self._reader.start()

    def _is_wanted(self) -> bool:
        return self._reader is threading.current_thread() and not self._closed.is_set()

    def _read(self, camera: Camera | None) -> None:
        while camera or self._is_wanted():
            try:
                with closing(camera or self._opener()) as opened:
                    self.name = opened.name
                    while self._is_wanted():
                        self._report(opened.read(), None)
            except CottonscoutError as error:
                self._report(None, str(error))
                self._closed.wait(self._retry_s)
            camera = None

    def _report(self, frame: Frame | None, fault: str | None) -> None:
        with self._news:
            if self._is_wanted():
                self._frame, self._fault, self._heard_at = frame, fault, time.monotonic()
                self._news.notify_all()
