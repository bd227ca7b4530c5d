"""The schema of a bundle's `manifest.json`: all that the app knows about a model."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT = 1

TierName = Literal["fast", "careful"]
Share = Annotated[float, Meta(ge=0, le=1)]


class ClassInfo(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    title: str = ""
    healthy: bool = False
    area_severity: bool = False
    """Whether lesion area says how bad the condition is. It does not for wilts, curl or pests."""
    signs: str = ""
    look_alikes: str = ""
    confirm: str = ""
    evidence: Literal["strong", "weak", "unrated"] = "unrated"
    evidence_note: str = ""

    @property
    def display_name(self) -> str:
        return self.title or self.name.replace("_", " ").capitalize()


class Calibration(Struct, frozen=True):
    """How a tier's raw outputs become probabilities and a verdict."""

    locator_share: Share = 0.0
    """The locator's part in the logits. Two unlike networks err on different leaves."""
    temperature: Annotated[float, Meta(gt=0)] = 1.0
    min_confidence: Share = 0.9
    min_healthy_confidence: Share = 0.9
    """Calling a sick leaf healthy is the costliest error, so it has a bar of its own."""
    min_presence: Share = 0.5
    min_familiarity: float = -1.0
    min_sharpness: float = 0.02
    min_brightness: float = 24.0
    min_leaf_share: Share = 0.02


class ModelFile(Struct, frozen=True):
    path: str
    """Relative to the bundle. A Core ML package is a folder."""
    backend: Literal["tflite", "coreml"]
    precision: str
    sha256: str


class Tier(Struct, frozen=True):
    input_size: Annotated[int, Meta(ge=16, le=2048)]
    files: Annotated[tuple[ModelFile, ...], Meta(min_length=1)]
    """A backend runs the first file that is listed for it."""
    calibration: Calibration = Calibration()
    locator: TierName | None = None
    """The tier whose mask finds the leaf, so that this one sees only that region."""
    measured: dict[str, float] = {}
    reference_logits: tuple[tuple[float, ...], ...] = ()
    """The float model's answers to `drawn.check_leaves()`, which a backend must reproduce."""


class Source(Struct, frozen=True):
    name: str
    photos: int


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    recipe: str
    crop: str = ""
    classes: Annotated[tuple[ClassInfo, ...], Meta(min_length=2)]
    tiers: Annotated[dict[TierName, Tier], Meta(min_length=1)]
    sources: tuple[Source, ...] = ()
    leaky: bool = False
    """Whether `measured` comes from a split with copies of training photos in it."""

    def __post_init__(self) -> None:
        if len(set(self.class_names)) < len(self.classes):
            raise ValueError("two classes have one name")
        for name, tier in self.tiers.items():
            if tier.locator and (tier.locator not in self.tiers or self.tiers[tier.locator].locator):
                raise ValueError(f"tier {tier.locator} cannot find the leaf for tier {name}")

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(info.name for info in self.classes)

    @property
    def best_tier(self) -> TierName:
        return "careful" if "careful" in self.tiers else "fast"

    def class_info(self, name: str) -> ClassInfo:
        return self.classes[self.class_names.index(name)]
