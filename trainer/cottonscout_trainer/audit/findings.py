"""The audit's findings, and the dataset with each family of copies joined into one group."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scipy.cluster.hierarchy import DisjointSet

from cottonscout_trainer.audit.copies import find_copies
from cottonscout_trainer.cache import cache_folder
from cottonscout_trainer.data.errors import some
from cottonscout_trainer.data.samples import Dataset, Sample

Family = tuple[Sample, ...]


@dataclass(frozen=True)
class Audit:
    dataset: Dataset
    """The photos that can be read. Copies share a group, as do photos that the data grouped."""
    digests: dict[Path, str]
    unreadable: dict[Path, str]
    pictures: int
    """How many photos are left when copies count as one."""
    copies: tuple[Family, ...]
    leaked_share: float
    """The share of val and test photos with a copy in train."""

    @property
    def crossing_copies(self) -> list[Family]:
        return [family for family in self.copies if _spans_splits(family)]

    @property
    def crossing_groups(self) -> list[Family]:
        return [group for group in _by(self.dataset.samples, lambda s: s.group) if _spans_splits(group)]

    @property
    def conflicts(self) -> list[Family]:
        """Copies whose labels have no class in common."""
        return [family for family in self.copies if not frozenset.intersection(*(s.allowed for s in family))]

    @property
    def single_source_classes(self) -> dict[str, str]:
        """Class to its only source, where the data has several: a model can learn the source instead."""
        samples = self.dataset.samples
        if len({sample.source for sample in samples}) < 2:
            return {}
        classes = _by((sample for sample in samples if len(sample.allowed) == 1), lambda s: s.allowed)
        return {min(of[0].allowed): of[0].source for of in classes if len({s.source for s in of}) == 1}

    def warnings(self) -> list[str]:
        found = [f"Cannot be read: {some(self.unreadable.values())}"] if self.unreadable else []
        if absent := self.dataset.absent_from_train():
            found.append(f"No training photo has the class {some(absent)}")
        if crossing := self.crossing_groups:
            found.append(
                f"The split leaks: {len(crossing)} group(s) of copies or repeat shots span splits, and "
                f"{self.leaked_share:.1%} of the val and test photos have a copy in train"
            )
        if conflicts := self.conflicts:
            pairs = (
                " = ".join(str(of[0].path) for of in _by(family, lambda s: s.allowed)) for family in conflicts
            )
            found.append(f"{len(conflicts)} picture(s) are under two labels: {some(pairs, 3)}")
        if lone := self.single_source_classes:
            classes = some((f"{name} ({source})" for name, source in lone.items()), 20)
            found.append(f"From one source only, whose look a model may learn instead: {classes}")
        return found

    def to_dict(self) -> dict[str, Any]:
        """The object that `audit --json` prints."""

        def listed(families: Iterable[Family]) -> list[list[str]]:
            return [[str(sample.path) for sample in family] for family in families]

        return {
            "photos": len(self.dataset.samples),
            "pictures": self.pictures,
            "leaked_share": self.leaked_share,
            "classes": self.dataset.counts(),
            "warnings": self.warnings(),
            "unreadable": [{"source": str(path), "error": error} for path, error in self.unreadable.items()],
            "absent_from_train": self.dataset.absent_from_train(),
            "single_source_classes": self.single_source_classes,
            "label_conflicts": listed(self.conflicts),
            "crossing_groups": listed(self.crossing_groups),
            "copies": listed(self.copies),
        }


def audit_dataset(dataset: Dataset) -> Audit:
    found = find_copies([sample.path for sample in dataset.samples], cache_folder())
    readable = [sample for sample in dataset.samples if sample.path in found.families]
    # Groups are named by their place in the data, so that moving its folder changes nothing.
    linked = DisjointSet()
    for sample in readable:
        for key in (sample.group or sample.path, found.families[sample.path]):
            linked.add(key)
        linked.merge(sample.group or sample.path, found.families[sample.path])
    numbers: dict[Hashable, int] = {}
    samples = [
        replace(sample, group=str(numbers.setdefault(linked[found.families[sample.path]], len(numbers))))
        for sample in readable
    ]

    families = _by(samples, lambda sample: found.families[sample.path])
    trained = {found.families[sample.path] for sample in samples if sample.split == "train"}
    leaked = [found.families[sample.path] in trained for sample in samples if sample.split in ("val", "test")]
    return Audit(
        dataset.only(samples),
        found.digests,
        found.unreadable,
        len(families),
        tuple(family for family in families if len(family) > 1),
        sum(leaked) / max(1, len(leaked)),
    )


def _by(samples: Iterable[Sample], key: Callable[[Sample], Hashable]) -> list[Family]:
    alike: dict[Hashable, list[Sample]] = defaultdict(list)
    for sample in samples:
        alike[key(sample)].append(sample)
    return [tuple(members) for members in alike.values()]


def _spans_splits(samples: Sequence[Sample]) -> bool:
    return len({sample.split for sample in samples} - {None}) > 1
