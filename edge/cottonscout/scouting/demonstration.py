"""A walk past drawn leaves, for trying the app with no camera."""

import math
import time
from functools import cache

import numpy as np

from cottonscout.camera import Frame
from cottonscout.camera.replay import FRAMES_PER_SECOND, Pace
from cottonscout.drawn import LOOKS, DrawnLeaf, draw_leaf

LEAVES = 8
SECONDS_PER_LEAF = 5.0
_SWAY = 10


@cache
def demo_leaf(number: int) -> DrawnLeaf:
    return draw_leaf(100 + number, LOOKS[(number + 1) % len(LOOKS)], 640 + 2 * _SWAY, 480 + 2 * _SWAY)


class DrawnCamera:
    name = "drawn leaves"

    def __init__(self) -> None:
        self._pace = Pace(FRAMES_PER_SECOND)
        self._began = time.monotonic()

    def read(self) -> Frame:
        self._pace.wait()
        seconds = time.monotonic() - self._began
        lap, number = divmod(int(seconds / SECONDS_PER_LEAF), LEAVES)
        # As a hand would sway.
        left, top = (round(_SWAY * (1 + math.sin(rate * seconds))) for rate in (1.3, 0.9))
        return Frame(
            np.ascontiguousarray(demo_leaf(number).photo[top : top + 480, left : left + 640]), lap=lap
        )

    def close(self) -> None:
        pass
