"""Incidence with its interval, change between walks, and the disease index."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

Z_95 = 1.959964
Span = tuple[float, float]


class Incidence(NamedTuple):
    """Of `answered` sampled leaves, `affected` have a condition; `unsure` more may have it."""

    affected: int
    answered: int
    unsure: int

    @property
    def leaves(self) -> int:
        return self.answered + self.unsure

    @property
    def percent(self) -> float | None:
        """Among the leaves with an answer."""
        return 100 * self.affected / self.answered if self.answered else None

    @property
    def interval(self) -> Span:
        """The 95% confidence interval of `percent`."""
        return wilson(self.affected, self.answered)

    @property
    def both_ways(self) -> Span:
        """The percentage of all leaves if no unsure leaf has the condition, and if every one has."""
        if not self.leaves:
            return 0.0, 100.0
        return 100 * self.affected / self.leaves, 100 * (self.affected + self.unsure) / self.leaves


class Change(NamedTuple):
    points: float
    """The later percentage less the earlier."""
    clear: bool
    """Whether it is beyond chance (95%), however the unsure leaves of both walks are counted."""


@lru_cache(4096)  # Walks are small, so a season repeats the same counts.
def wilson(count: int, total: int) -> Span:
    """Wilson's score interval in percent, which stays sound for few leaves and at 0 or 100."""
    if not total:
        return 0.0, 100.0
    middle = count + Z_95**2 / 2
    reach = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4)
    scale = 100 / (total + Z_95**2)
    return scale * (middle - reach) if count else 0.0, scale * (middle + reach) if count < total else 100.0


def change(before: Incidence, after: Incidence) -> Change | None:
    if before.percent is None or after.percent is None:
        return None
    return Change(after.percent - before.percent, _exceeds(after, before) or _exceeds(before, after))


def _exceeds(high: Incidence, low: Incidence) -> bool:
    """Newcombe's interval for a difference, with the unsure leaves counted against it."""
    least, most = high.both_ways[0], low.both_ways[1]
    below = least - wilson(high.affected, high.leaves)[0]
    above = wilson(low.affected + low.unsure, low.leaves)[1] - most
    return least - most > math.hypot(below, above)


def grade(severity: float, grades: Sequence[float]) -> int:
    """The grade of a leaf that has the condition, so 1 at least. A boundary belongs to the lower grade."""
    return 1 + bisect_left(grades, severity)


def disease_index(severities: Mapping[float, int], incidence: Incidence, grades: Sequence[float]) -> float:
    """Over the answered leaves, in percent. An affected leaf with no severity takes the mean grade."""
    points = sum(grade(severity, grades) * leaves for severity, leaves in severities.items())
    mean_grade = points / sum(severities.values())
    return 100 * mean_grade * incidence.affected / (incidence.answered * (len(grades) + 1))
