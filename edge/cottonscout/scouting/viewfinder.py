"""The loop that runs camera frames through the quickest tier, at the governor's pace."""

import threading
import time
from collections.abc import Callable

from cottonscout.camera import CameraError, Feed
from cottonscout.engine import Diagnoser
from cottonscout.scouting.governor import Governor
from cottonscout.scouting.watcher import View, Watcher

_POLL_S = 0.2
_STALE_S = 1.0


class Viewfinder:
    """Calls `on_change`, on its own thread, for each new `view` or `fault`."""

    def __init__(self, diagnoser: Diagnoser, governor: Governor, on_change: Callable[[], None]) -> None:
        self.view: View | None = None
        self.fault: str | None = None
        self._diagnoser, self._governor, self._on_change = diagnoser, governor, on_change
        self._watcher = Watcher()
        self._paused = False
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, feed: Feed) -> None:
        self._thread = threading.Thread(target=self._run, args=[feed], name="viewfinder", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def pause(self, paused: bool) -> None:
        """While nobody looks, nothing is run or captured."""
        self._paused = paused

    def _run(self, feed: Feed) -> None:
        due = seen_at = time.monotonic()
        while not self._stop.wait(max(0.0, due - time.monotonic())):
            if self._paused:
                self._lose_view(self.fault)
                due = time.monotonic() + _POLL_S / 4
                continue
            try:
                frame = feed.take(_POLL_S)
            except CameraError as error:
                self._lose_view(str(error))
                continue
            start = time.monotonic()
            if frame is None:
                if start - seen_at > _STALE_S:  # A frozen picture would pass for the leaf now in hand.
                    self._lose_view(None)
                continue
            view = self._watcher.see(frame, self._diagnoser.diagnose(frame.pixels), start)
            seen_at = time.monotonic()
            self._governor.note_frame(1e3 * (seen_at - start))
            self.view, self.fault = view, None
            self._on_change()
            # Counted from when the frame was due, or waiting for the camera would halve the rate.
            interval = self._governor.plan.interval_s
            due = max(due + interval, start + interval * (1 if self._governor.plan.shedding else 0.5))

    def _lose_view(self, fault: str | None) -> None:
        if self.view or fault != self.fault:
            self._watcher.forget()
            self.view, self.fault = None, fault
            self._on_change()
