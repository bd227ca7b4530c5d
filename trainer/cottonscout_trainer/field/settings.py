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
    """How often a round's frames are shown, each time turned or mirrored."""
    batch: Positive = 32
    backbone_rate: Annotated[float, Meta(ge=0)] = 1.0
    """The pretrained layers' share of the learning rate."""
    weight_decay: Annotated[float, Meta(ge=0)] = 0.02


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    segmenter: Stage = Stage(rounds=6, learning_rate=2e-3, backbone_rate=0.03)
    careful: Stage = Stage(rounds=16, learning_rate=5e-4, backbone_rate=0.08)
    fast: Stage = Stage(rounds=16, learning_rate=1e-3, replays=3, batch=64)
    head_frames: Count = 4000
    """Frames that a class head is fitted on, besides one of each photo."""
    head_penalty: Annotated[float, Meta(gt=0)] = 0.02
    leafy_negatives: tuple[str, ...] = ()
    """The sources of `--negatives` that show leaves."""
    drawn_classes: dict[str, str] = {}
    """The class of each look of drawn leaf. Without one, a look teaches masks only."""
    mixed_precision: bool = False


QUICK = Settings(careful=Stage(rounds=0, learning_rate=5e-4), head_frames=800)
