"""Splits and folds that keep each group whole and each class in proportion."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cottonscout_trainer.data.errors import DataError, some
from cottonscout_trainer.data.samples import Dataset, Sample, Split

SPLITS: tuple[Split, ...] = ("train", "val", "test")
VAL_SHARE = 0.2
FOLD_VAL_SHARE = 0.15


@dataclass(frozen=True)
class Fold:
    """A fit learns from `train`, chooses on `val`, and is scored on `held`."""

    name: str
    train: Dataset
    val: Dataset
    held: Dataset


def split_by_group(dataset: Dataset, val: float = VAL_SHARE, test: float = 0.0, seed: int = 0) -> Dataset:
    """Give every sample a new split. A class with one group stays in train."""
    parts = _deal(dataset.samples, (1 - val - test, val, test), seed)
    return dataset.only(replace(sample, split=SPLITS[parts[sample.group]]) for sample in dataset.samples)


def grouped_folds(dataset: Dataset, count: int, seed: int = 0) -> list[Fold]:
    """Hold out each sample once, whatever its split."""
    parts = _deal(dataset.samples, [1 / count] * count, seed)
    if len(parts) < count:
        raise DataError(f"{count} folds need {count} groups of photos or more, and there are {len(parts)}")
    return [
        _fold(f"fold {part + 1}", dataset, [s for s in dataset.samples if parts[s.group] == part], seed)
        for part in sorted(set(parts.values()))
    ]


def source_folds(dataset: Dataset, seed: int = 0) -> list[Fold]:
    """Hold out each source in turn, and keep its copies in other sources out of that fit too."""
    sources = sorted({sample.source for sample in dataset.samples})
    if len(sources) < 2:
        raise DataError(f"leaving a source out needs two sources or more, and there is only {some(sources)}")
    return [_fold(name, dataset, [s for s in dataset.samples if s.source == name], seed) for name in sources]


def _fold(name: str, dataset: Dataset, held: list[Sample], seed: int) -> Fold:
    groups = {sample.group for sample in held}
    rest = dataset.only(sample for sample in dataset.samples if sample.group not in groups)
    rest = split_by_group(rest, FOLD_VAL_SHARE, seed=seed)
    return Fold(name, rest.split("train"), rest.split("val"), dataset.only(held))


def _deal(samples: Sequence[Sample], shares: Sequence[float], seed: int) -> dict[str, int]:
    """Each group's part: label by label, the next group goes to the part furthest below its share."""
    members: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        members[sample.group].append(sample)
    photos_of = Counter(sample.allowed for sample in samples)
    groups = list(members.values())
    strata: dict[tuple[str, ...], list[list[Sample]]] = defaultdict(list)
    for index in np.random.default_rng(seed).permutation(len(groups)):
        rarest = min((sample.allowed for sample in groups[index]), key=photos_of.__getitem__)
        strata[tuple(sorted(rarest))].append(groups[index])

    wanted, overall, parts = np.array(shares), np.zeros(len(shares)), {}
    for _, stratum in sorted(strata.items(), key=lambda item: item[0]):
        filled = np.zeros(len(shares))
        for group in sorted(stratum, key=lambda group: group[0].source):
            shortfall = wanted * (filled.sum() + len(group)) - filled
            # Ties go to the part that is shortest overall, or the first fold would get every remainder.
            part = int(np.argmax(shortfall + 1e-6 * (wanted * overall.sum() - overall)))
            parts[group[0].group] = part
            filled[part] += len(group)
            overall[part] += len(group)
    return parts
