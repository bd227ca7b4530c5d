"""The geometry of the report's charts. The templates draw them."""

import math
from collections.abc import Iterable, Sequence
from itertools import cycle
from statistics import median_low
from typing import NamedTuple

from cottonscout.exports.report.leaves import HEALTHY, UNSURE, Point
from cottonscout.logbook.summary import Summary

WIDTH, HEIGHT = 380, 260
LEFT, RIGHT, TOP, BOTTOM = 40, 356, 12, 232
METRES_A_DEGREE = 111_195
FAR_M = 5000
"""A position this far from the middle of a walk is left off its plot, which it would shrink to a dot."""

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes do the same in grey print.
_COLOURS = ("#d55e00", "#0072b2", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
_SHAPES = (
    "M-5-5h10v10h-10z",
    "M0-7 7 5H-7z",
    "M0-7 7 0 0 7-7 0z",
    "M0 7 7-5H-7z",
    "M-2-7h4v5h5v4H2v5h-4V2h-5v-4h5z",
)
_DISC = "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"


class Mark(NamedTuple):
    shape: str
    fill: str
    edge: str = "#fff"


class Plot(NamedTuple):
    dots: list[tuple[int, int, str, bool]]
    groups: list[str]
    scale_m: int
    scale_length: float
    middle: tuple[float, float]
    far: int


class Trend(NamedTuple):
    walks: list[tuple[float, Summary]]
    """Each with its place along the time axis."""
    dated: list[tuple[float, Summary]]
    """Those with room for their date."""
    top: int

    def y(self, percent: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * percent / self.top, 1)


def marks(conditions: Iterable[str]) -> dict[str, Mark]:
    found = dict(zip(conditions, map(Mark, cycle(_SHAPES), cycle(_COLOURS)), strict=False))
    return found | {HEALTHY: Mark(_DISC, "#009e73"), UNSURE: Mark(_DISC, "#fff", "#555")}


def trend(summaries: Sequence[Summary]) -> Trend | None:
    shown = [summary for summary in summaries if summary.affected.answered]
    if len(shown) < 2:
        return None
    times = [summary.walk.started.timestamp() for summary in shown]
    start, width = LEFT + 20, RIGHT - LEFT - 20
    places = [round(start + width * (time - times[0]) / (times[-1] - times[0] or 1), 1) for time in times]
    walks = list(zip(places, shown, strict=True))
    dated = walks[-1:]
    for walk in reversed(walks):
        if dated[-1][0] - walk[0] >= 48:
            dated.append(walk)
    highest = max(max(each.affected.interval[1], each.affected.both_ways[1]) for each in shown)
    return Trend(walks, dated, 20 * math.ceil(highest / 20))


def plot(points: Sequence[Point]) -> Plot | None:
    """North up, with one scale on both axes."""
    if not points:
        return None
    middle = median_low(point.latitude for point in points), median_low(point.longitude for point in points)
    east_scale = METRES_A_DEGREE * math.cos(math.radians(middle[0]))
    metres = [
        ((point.longitude - middle[1]) * east_scale, (point.latitude - middle[0]) * METRES_A_DEGREE, point)
        for point in points
    ]
    near = [place for place in metres if math.hypot(*place[:2]) <= FAR_M] or metres
    easts, norths = [place[0] for place in near], [place[1] for place in near]
    per_metre = min(
        (WIDTH - 70) / max(20, max(easts) - min(easts)), (HEIGHT - 64) / max(20, max(norths) - min(norths))
    )
    left = WIDTH / 2 - per_metre * (max(easts) + min(easts)) / 2
    top = HEIGHT / 2 - 10 + per_metre * (max(norths) + min(norths)) / 2
    dots = {
        (round(left + east * per_metre), round(top - north * per_metre), point.group, point.spot_check)
        for east, north, point in near
    }
    # Conditions are drawn last, so that no healthy leaf hides one.
    ordered = sorted(dots, key=lambda dot: (dot[2] != HEALTHY, dot[2] != UNSURE, dot))
    room = WIDTH / 3 / per_metre
    scale = max(step * 10**power for power in range(9) for step in (1, 2, 5) if step * 10**power <= room)
    groups = list(dict.fromkeys(dot[2] for dot in ordered))
    return Plot(ordered, groups, scale, round(scale * per_metre, 1), middle, len(points) - len(near))
