"""95% intervals from resampling whole groups, since shots of one leaf are not independent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000
_Z_SQUARED = 1.96**2
_CELLS_AT_ONCE = 4_000_000

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Figure:
    """A measure, its 95% interval, and how many photos it rests on. With none, the rest is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    count: int = 0

    def __str__(self) -> str:
        return self.text()

    def text(self, scale: float = 100, digits: int = 1, unit: str = "%") -> str:
        if self.value is None:
            return "n/a"
        value = f"{scale * self.value:.{digits}f}{unit}"
        if self.low is None or self.high is None:
            return value
        return f"{value} ({scale * self.low:.{digits}f} to {scale * self.high:.{digits}f})"


class Bootstrap:
    """One set of resamples of the photos whose groups are given."""

    def __init__(self, groups: Sequence[str], seed: int = 0) -> None:
        names, self._group = np.unique(np.array(groups, str), return_inverse=True)
        rng, count = np.random.default_rng(seed), len(names)
        # Row 0 is the data itself.
        self._draws = np.ones((RESAMPLES + 1, count), np.uint8)
        for row in self._draws[1:] if count else ():
            row[:] = np.bincount(rng.integers(count, size=count), minlength=count)

    def apply(self, statistic: Callable[[Floats], Floats]) -> Floats:
        """A statistic of each row of photo weights: first the data's own, then each resample's."""
        step = max(1, _CELLS_AT_ONCE // max(1, len(self._group)))
        starts = range(0, len(self._draws), step)
        return np.concatenate(
            [statistic(self._draws[i : i + step, self._group].astype(float)) for i in starts]
        )

    def sums(self, values: ArrayLike) -> Floats:
        """The sum over photos (the first axis), for the data and then for each resample."""
        columns = np.asarray(values, float)
        return self.apply(lambda weights: weights @ columns)

    def figure(self, values: Floats, counted: NDArray[np.bool_]) -> Figure:
        """From what `apply` gave. A resample where the measure is undefined (NaN) is passed over."""
        if np.isnan(values[0]):
            return Figure()
        if self._groups_in(counted) < 2:
            return Figure(float(values[0]), count=int(counted.sum()))
        low, high = np.nanpercentile(values[1:], [2.5, 97.5])
        return Figure(float(values[0]), float(low), float(high), int(counted.sum()))

    def share_figure(self, values: Floats, counted: NDArray[np.bool_]) -> Figure:
        """Every resample of six right in six is perfect too, so 0% and 100% get Wilson's bound instead."""
        figure = self.figure(values, counted)
        reach = _Z_SQUARED / (self._groups_in(counted) + _Z_SQUARED)
        if figure.value == 1:
            return replace(figure, low=1 - reach, high=1.0)
        return replace(figure, low=0.0, high=reach) if figure.value == 0 else figure

    def mean(self, values: ArrayLike, where: ArrayLike = True) -> Figure:
        """The mean of a value of each photo, among some of them. Of booleans, it is a share."""
        values = np.asarray(values)
        counted = np.broadcast_to(np.asarray(where, bool), values.shape)
        total, count = self.sums(np.stack([np.where(counted, values, 0), counted], 1)).T
        return (self.share_figure if values.dtype == bool else self.figure)(ratio(total, count), counted)

    def _groups_in(self, counted: NDArray[np.bool_]) -> int:
        return len(np.unique(self._group[counted]))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)
