"""The one result type."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cottonscout.photos import Pixels
from cottonscout.preprocess import WHOLE_FRAME, Region

Verdict = Literal["diagnosed", "unsure", "retake", "not_crop"]
Reason = Literal["too_dark", "blurred", "too_far", "low_confidence", "unfamiliar"]

ADVICE: dict[Reason, str] = {
    "too_dark": "Too dark: find more light",
    "blurred": "Blurred: hold still",
    "too_far": "Too far: move closer",
    "low_confidence": "No class is likely enough",
    "unfamiliar": "Unlike the leaves the model was taught",
}


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    probabilities: dict[str, float]
    """Calibrated, in the bundle's class order, whatever the verdict."""
    severity_percent: float | None
    tier: str
    model: str
    latency_ms: float
    source: str | None = None
    reason: Reason | None = None
    """Why the verdict is `retake` or `unsure`."""
    sharpness: float = 0.0
    presence: float | None = None
    """The probability that this is a leaf of the bundle's crop, if the model gives one."""
    familiarity: float | None = None
    """Likeness to the training photos of the likeliest class, if the model gives one."""
    region: Region = WHOLE_FRAME
    """The part of the frame that was classified."""
    stages_ms: dict[str, float] = field(default_factory=dict, repr=False)
    mask: Pixels | None = field(default=None, repr=False, compare=False)
    """0 background, 1 leaf, 2 lesion. It spans the whole frame, on a coarser grid of its own."""

    @property
    def likeliest(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def label(self) -> str | None:
        return self.likeliest if self.verdict == "diagnosed" else None

    @property
    def confidence(self) -> float:
        return max(self.probabilities.values())

    def candidates(self, count: int = 3) -> list[tuple[str, float]]:
        return sorted(self.probabilities.items(), key=lambda item: -item[1])[:count]

    def to_dict(self) -> dict[str, Any]:
        """The object that `diagnose --json` prints."""
        return {
            "source": self.source,
            "verdict": self.verdict,
            "label": self.label,
            "reason": self.reason,
            "confidence": round(self.confidence, 6),
            "probabilities": {name: round(value, 6) for name, value in self.probabilities.items()},
            "severity_percent": None if self.severity_percent is None else round(self.severity_percent, 1),
            "tier": self.tier,
            "model": self.model,
            "latency_ms": round(self.latency_ms, 2),
        }
