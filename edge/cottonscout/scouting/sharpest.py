"""The best of the last second's frames, since pressing a key shakes the camera."""

from cottonscout.camera import Frame
from cottonscout.diagnosis import Diagnosis
from cottonscout.scouting.steadying import shows_leaf

WINDOW_S = 1.0
_SLOTS = 3


class Sharpest:
    """Holds one frame for each third of the window: a second of whole frames would fill a small Pi."""

    def __init__(self) -> None:
        self._slots: dict[int, tuple[tuple[bool, float], Frame]] = {}

    def add(self, frame: Frame, diagnosis: Diagnosis, now: float) -> Frame:
        """Returns the best frame so far."""
        slot = int(now * _SLOTS / WINDOW_S)
        self._slots = {older: kept for older, kept in self._slots.items() if older > slot - _SLOTS}
        # Bare soil or sensor noise can have more detail than any leaf.
        merit = (shows_leaf(diagnosis), diagnosis.sharpness)
        if slot not in self._slots or merit >= self._slots[slot][0]:
            self._slots[slot] = (merit, frame)
        return max(self._slots.values(), key=lambda kept: kept[0])[1]
