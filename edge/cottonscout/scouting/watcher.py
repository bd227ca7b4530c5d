"""From frames to what the viewfinder shows, and to the frame that a capture should use."""

from dataclasses import dataclass

from cottonscout.camera import Frame
from cottonscout.diagnosis import Diagnosis
from cottonscout.scouting.aim import Aim, AimTracker
from cottonscout.scouting.sharpest import Sharpest
from cottonscout.scouting.steadying import Steadier, shows_leaf

SETTLE_S = 0.25
STEADY_S = 0.8


@dataclass(frozen=True, eq=False)
class View:
    frame: Frame
    diagnosis: Diagnosis
    """Steadied over the last frames."""
    aim: Aim
    sharpest: Frame

    @property
    def settled(self) -> bool:
        """Whether the camera has been on this scene long enough for a verdict to mean something."""
        return self.aim.held_s >= SETTLE_S

    @property
    def steady_leaf(self) -> bool:
        return self.aim.still_s >= STEADY_S and shows_leaf(self.diagnosis)


class Watcher:
    """Nothing that was seen of one leaf carries over to the next."""

    def __init__(self) -> None:
        self._tracker = AimTracker()
        self._steadier, self._sharpest = Steadier(), Sharpest()
        self._last: View | None = None

    def forget(self) -> None:
        self._last = None

    def see(self, frame: Frame, diagnosis: Diagnosis, now: float) -> View:
        last = self._last
        if last is None or last.frame.path != frame.path:
            self._tracker.forget()
        aim = self._tracker.follow(frame.pixels, now)
        if last is None or last.aim.scene != aim.scene:
            self._steadier, self._sharpest = Steadier(), Sharpest()
        sharpest = self._sharpest.add(frame, diagnosis, now)
        self._last = View(frame, self._steadier.add(diagnosis, now), aim, sharpest)
        return self._last
