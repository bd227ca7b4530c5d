"""Decides when to capture with no key pressed: once for each leaf that is held steady."""

import math

from cottonscout.scouting.watcher import View

RETRY_S = 2.0


class HandsFree:
    def __init__(self) -> None:
        self._scene: int | None = None
        self._not_before_s = 0.0

    def wants(self, view: View) -> bool:
        """True once for a scene."""
        if not view.steady_leaf or (view.aim.scene == self._scene and view.aim.held_s < self._not_before_s):
            return False
        self.done(view)
        return True

    def done(self, view: View) -> None:
        self._scene, self._not_before_s = view.aim.scene, math.inf

    def try_again(self, view: View) -> None:
        """The capture was refused, so the same scene may have another turn."""
        if view.aim.scene == self._scene:
            self._not_before_s = view.aim.held_s + RETRY_S
