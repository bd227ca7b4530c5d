"""A labelled photo, and a set of them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cottonscout.manifest import ClassInfo

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Split = Literal["train", "val", "test"]
Marks = Literal["leaf", "lesion", "leaf+lesion"]


@dataclass(frozen=True)
class Sample:
    path: Path
    allowed: frozenset[str] = frozenset()
    """The classes that its label allows: one, several, or none for a photo that is not of the crop."""
    group: str = ""
    source: str = ""
    split: Split | None = None
    mask: Path | None = None
    marks: Marks = "leaf"
    """What the mask's maker drew. With `lesion`, 0 is anything that is not a lesion."""


@dataclass(frozen=True)
class Dataset:
    classes: tuple[ClassInfo, ...]
    samples: tuple[Sample, ...]
    crop: str = ""

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(info.name for info in self.classes)

    def only(self, samples: Iterable[Sample]) -> "Dataset":
        return replace(self, samples=tuple(samples))

    def split(self, name: Split) -> "Dataset":
        return self.only(sample for sample in self.samples if sample.split == name)

    def allowed(self) -> "NDArray[np.bool_]":
        """Samples x classes: whether the label allows the class."""
        import numpy as np  # `train --help` reaches this module, through the list of recipes.

        names = self.class_names
        rows = [[name in sample.allowed for name in names] for sample in self.samples]
        return np.array(rows, bool).reshape(len(rows), len(names))

    def label_of(self, sample: Sample) -> str:
        """The sample's label as a CSV would give it."""
        names = set(self.class_names)
        if len(names) > 3 and sample.allowed < names and len(sample.allowed) == len(names) - 1:
            return f"not:{min(names - sample.allowed)}"
        return "|".join(sorted(sample.allowed))

    def absent_from_train(self) -> list[str]:
        """The classes that no training photo has as its whole label. Photos without a split may train."""
        labels = {sample.allowed for sample in self.samples if sample.split in ("train", None)}
        return [name for name in self.class_names if frozenset({name}) not in labels]

    def counts(self) -> dict[str, dict[str, int]]:
        """Label to split to photos."""
        counts: dict[str, Counter[str]] = {name: Counter() for name in self.class_names}
        for sample in self.samples:
            counts.setdefault(self.label_of(sample), Counter())[sample.split or "unsplit"] += 1
        return {label: dict(splits) for label, splits in counts.items()}
