"""Searching for a dense head's settings, and the search's part of a report."""

from pathlib import Path

import msgspec
import numpy as np

from cottonscout_trainer.features import fingerprint
from cottonscout_trainer.heads import HeadSettings, Rows, train_heads
from cottonscout_trainer.search import SearchResult, SearchSettings, Space, Values, search


def tune_heads(
    train: Rows, val: Rows, base: HeadSettings, space: Space, settings: SearchSettings, seed: int, work: Path
) -> SearchResult:
    """Search the fields of `base` that `space` names, for the least validation error. It resumes."""

    def errors_of(individuals: list[Values]) -> list[float]:
        candidates = [with_values(base, values) for values in individuals]
        return [head.error for head in train_heads(train, val, candidates, seed)]

    terms = np.frombuffer(msgspec.json.encode((base, seed)), np.uint8)
    task = fingerprint(train.features, train.allowed, val.features, val.allowed, terms)
    return search(space, errors_of, settings, seed, work / f"search-{task}.json")


def with_values(base: HeadSettings, values: Values) -> HeadSettings:
    """Raises `msgspec.ValidationError` for a value that a head cannot have."""
    return msgspec.convert(msgspec.structs.asdict(base) | values, HeadSettings)
