"""The settings of the `field` recipe. The defaults suit two cores."""

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(gt=0)]


class Stage(Struct, frozen=True, forbid_unknown_fields=True):
    rounds: Count
    """A round renders new frames, trains on them, and ends with a checkpoint."""
    learning_rate: Annotated[float, Meta(gt=0)]
    frames: Positive = 1024
    replays: Positive = 1
    """How often a round's frames are shown."""
    batch: Positive = 32
    backbone_rate: Annotated[float, Meta(ge=0)] = 1.0
    """The pretrained layers' share of the learning rate."""
    weight_decay: Annotated[float, Meta(ge=0)] = 0.02


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    segmenter: Stage = Stage(rounds=12, learning_rate=3e-3, replays=2, backbone_rate=0.4)
    fast: Stage = Stage(rounds=36, learning_rate=1.5e-3, replays=5, backbone_rate=0.16)
    fast_masks: Stage = Stage(rounds=5, learning_rate=3e-3, replays=2)
    careful: Stage = Stage(rounds=18, learning_rate=4e-3, replays=3)
    head_frames: Count = 3000
    """Frames that a class head is fitted on, besides one of each photo."""
    head_penalty: Annotated[float, Meta(gt=0)] = 0.004
    leafy_negatives: tuple[str, ...] = ()
    """The sources of `--negatives` that show leaves."""
    drawn_classes: dict[str, str] = {}
    """The class of each look of drawn leaf. Without one, a look teaches masks only."""


QUICK = Settings(careful=Stage(rounds=0, learning_rate=1e-3), head_frames=800)
