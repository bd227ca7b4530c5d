"""A bundle's tiers, loaded for scouting."""

from cottonscout.bench.timing import time_tier
from cottonscout.bundle import Bundle
from cottonscout.engine import Diagnoser
from cottonscout.manifest import TierName

Tiers = dict[TierName, Diagnoser]


def load_tiers(bundle: Bundle, threads: int | None = None) -> Tiers:
    names = bundle.manifest.tiers
    # Idle threads spin between frames, which a battery pays for, so the viewfinder's tier gets one.
    return {
        name: Diagnoser(bundle, name, threads or (1 if name == "fast" and len(names) > 1 else None))
        for name in names
    }


def time_tiers(tiers: Tiers) -> dict[TierName, float]:
    """Each tier's median milliseconds on this device, from a few frames."""
    return {name: time_tier(diagnoser, seconds=0.05).p50_ms for name, diagnoser in tiers.items()}
