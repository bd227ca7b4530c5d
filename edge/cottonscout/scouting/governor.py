"""Keeps the app within its latency budgets: how often a frame is run, and which tier a capture gets."""

import statistics
from collections import deque
from dataclasses import dataclass
from typing import Literal

from cottonscout.bench.heat import Heat
from cottonscout.manifest import TierName

Shedding = Literal["slow", "hot"]

MAX_FPS = 30
FRAME_WINDOW = 15
SHARE_OF_BUDGET = 0.8
"""Frames start this share of the budget apart, and a slow device has recovered once they fit in it."""
HOT_SLOWDOWN = 3
COOL_CELSIUS = 75.0
RETRY_CAREFUL_S = 20.0


@dataclass(frozen=True)
class Budgets:
    frame_ms: float
    capture_ms: float


@dataclass(frozen=True)
class Plan:
    frame_ms: float
    """What a viewfinder frame takes at present."""
    interval_s: float
    shedding: Shedding | None
    capture_tier: TierName
    capture_ms: float
    demoted: bool
    """Whether captures get a lesser tier than the bundle's best."""


class Governor:
    """Starts from each tier's time on this device, and follows the times of the frames really run."""

    def __init__(self, budgets: Budgets, tier_ms: dict[TierName, float]) -> None:
        self.budgets = budgets
        self.frame_tier: TierName = "fast" if "fast" in tier_ms else "careful"
        self.best_tier: TierName = "careful" if "careful" in tier_ms else "fast"
        self._frames = deque([tier_ms[self.frame_tier]], FRAME_WINDOW)
        # Three, so that one hiccup does not cost the next leaf the better model.
        self._captures = deque([tier_ms[self.best_tier]] * 3, 3)
        self._best_ran_at = 0.0
        self._slow = self._hot = False
        self.note_frame(tier_ms[self.frame_tier])

    def note_frame(self, ms: float) -> None:
        self._frames.append(ms)
        limit = self.budgets.frame_ms * (SHARE_OF_BUDGET if self._slow else 1)
        self._slow = statistics.median(self._frames) > limit

    def note_best_tier(self, ms: float, now: float) -> None:
        """Count a run of the best tier. One that fits the budget wins it back at once."""
        recovered = self.plan.demoted and ms <= self.budgets.capture_ms
        self._captures.extend([ms] * (3 if recovered else 1))
        self._best_ran_at = now

    def note_heat(self, heat: Heat) -> None:
        still_warm = self._hot and heat.celsius is not None and heat.celsius > COOL_CELSIUS
        self._hot = heat.hot or still_warm

    def wants_retry(self, now: float) -> bool:
        """Whether to time the best tier again: while no capture uses it, nothing else shows that it fits."""
        pause_s = max(RETRY_CAREFUL_S, 20 * self._captures[-1] / 1e3)
        return self.plan.demoted and not self._hot and now - self._best_ran_at >= pause_s

    @property
    def plan(self) -> Plan:
        frame_ms, best_ms = statistics.median(self._frames), statistics.median(self._captures)
        # Over budget, the viewfinder rests as long as it works, which leaves time for keys and captures.
        interval_ms = 2 * frame_ms if self._slow else self.budgets.frame_ms * SHARE_OF_BUDGET
        demoted = best_ms > self.budgets.capture_ms and self.frame_tier != self.best_tier
        return Plan(
            frame_ms=frame_ms,
            interval_s=max(interval_ms, 1e3 / MAX_FPS) * (HOT_SLOWDOWN if self._hot else 1) / 1e3,
            shedding="hot" if self._hot else "slow" if self._slow else None,
            capture_tier=self.frame_tier if demoted else self.best_tier,
            capture_ms=frame_ms if demoted else best_ms,
            demoted=demoted,
        )


def describe_change(before: Plan | None, after: Plan, budgets: Budgets) -> list[str]:
    """What the governor did between two plans, in words."""
    changes = []
    if after.shedding != (before.shedding if before else None):
        rate = f"{1 / after.interval_s:.0f} frames a second at most"
        changes.append(
            {
                "hot": f"The device is hot: {rate}",
                "slow": f"A frame takes {after.frame_ms:.0f} ms of {budgets.frame_ms:g}: {rate}",
                None: f"Recovered: {rate}",
            }[after.shedding]
        )
    if after.demoted != bool(before and before.demoted):
        verb = "no longer fits" if before else "does not fit"
        changes.append(
            f"The careful tier {verb if after.demoted else 'again fits'} {budgets.capture_ms:g} ms: "
            f"captures use {after.capture_tier}"
        )
    return changes
