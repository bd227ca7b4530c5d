"""How long a tier takes, from a camera-sized frame to a `Diagnosis`."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from time import perf_counter

import numpy as np

from cottonscout.drawn import draw_leaf
from cottonscout.engine import Diagnoser
from cottonscout.photos import Pixels

TOTAL = "total"
MIN_FRAMES = 3


@dataclass(frozen=True)
class Percentiles:
    p50_ms: float
    p90_ms: float
    p99_ms: float

    @classmethod
    def of(cls, times_ms: Sequence[float]) -> "Percentiles":
        return cls(*np.percentile(np.asarray(times_ms, float), (50, 90, 99)).round(3).tolist())


@dataclass(frozen=True)
class Timing(Percentiles):
    frames: int
    fps: float
    """Frames a second when they run back to back."""
    stages: dict[str, Percentiles]

    @classmethod
    def of_frames(cls, frames: Iterable[dict[str, float]]) -> "Timing":
        """Sum up what `timed_frames` gave."""
        columns: dict[str, array[float]] = defaultdict(lambda: array("f"))  # A sustained run has millions.
        for frame in frames:
            for name, ms in frame.items():
                columns[name].append(ms)
        totals = columns.pop(TOTAL)
        return cls(
            **vars(Percentiles.of(totals)),
            frames=len(totals),
            fps=round(1e3 * len(totals) / sum(totals), 2),
            stages={name: Percentiles.of(times) for name, times in columns.items()},
        )

    def meets(self, budget_ms: float) -> bool:
        """Whether nine frames in ten come within the budget."""
        return self.p90_ms <= budget_ms


@cache
def bench_frames() -> tuple[Pixels, ...]:
    """Drawn 640x480 leaves, so that every device times the same work with no camera."""
    return draw_leaf(1, "angular").photo, draw_leaf(2, "ringed").photo


def timed_frames(
    diagnoser: Diagnoser, seconds: float, frames: Sequence[Pixels] = ()
) -> Iterator[dict[str, float]]:
    """Each frame's milliseconds, by stage and in `TOTAL`, for about `seconds`."""
    frames = frames or bench_frames()
    deadline = perf_counter() + seconds
    for count, frame in enumerate(cycle(frames), 1):
        start = perf_counter()
        diagnosis = diagnoser.diagnose(frame)
        end = perf_counter()
        yield {**diagnosis.stages_ms, TOTAL: 1e3 * (end - start)}
        if end >= deadline and count >= MIN_FRAMES:
            return


def time_tier(diagnoser: Diagnoser, seconds: float = 1.0, frames: Sequence[Pixels] = ()) -> Timing:
    """Time a loaded tier, after one frame that warms it up."""
    diagnoser.diagnose((frames or bench_frames())[0])
    return Timing.of_frames(timed_frames(diagnoser, seconds, frames))
