"""What a recipe is given and what it returns. Each recipe's module has `Settings` and `fit`."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cottonscout.manifest import TierName
from cottonscout_trainer.data.samples import Dataset, Sample

if TYPE_CHECKING:
    import keras

RECIPES = {
    "field": "cottonscout_trainer.recipes.field",
    "hybrid-ga": "cottonscout_trainer.recipes.hybrid_ga",
    "vit-resnet-pso": "cottonscout_trainer.recipes.vit_resnet_pso",
}


@dataclass(frozen=True)
class Job:
    """One fit. It holds no test photos, so a recipe cannot learn from them."""

    train: Dataset
    val: Dataset
    work: Path
    """This fit's checkpoints. A recipe that finds its own there resumes from them."""
    cache: Path
    """Frozen features, shared between fits and runs, and so keyed by content."""
    seed: int = 0
    masks: tuple[Sample, ...] = ()
    """Leaves of other crops with masks, from the train and val splits."""
    negatives: tuple[Sample, ...] = ()
    """Photos of anything but the crop, from the train and val splits."""
    held_out: bool = False
    """A k-fold or leave-out fit: it must start from no weights that have seen these data."""


@dataclass(frozen=True)
class TrainedTier:
    model: "keras.Model"
    """Takes float RGB of 0 to 255 in a square, and gives a dict of `backends.Outputs`."""
    precision: str = "dynamic"
    """The smallest TFLite precision worth trying: `int8`, `dynamic`, `float16` or `float32`."""
    locator: TierName | None = None


@dataclass(frozen=True)
class Section:
    """A recipe's own part of the report."""

    title: str
    text: str = ""
    pictures: dict[str, bytes] = dataclasses.field(default_factory=dict)
    """Caption to PNG."""
    rows: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    """A table, which also goes into the report's JSON."""


@dataclass(frozen=True)
class Trained:
    tiers: dict[TierName, TrainedTier]
    curves: dict[str, dict[str, list[float]]] = dataclasses.field(default_factory=dict)
    """Stage to measure to its value after each epoch."""
    sections: tuple[Section, ...] = ()
