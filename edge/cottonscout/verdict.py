"""The rule that turns a network's outputs into a verdict."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cottonscout.diagnosis import Reason, Verdict
from cottonscout.manifest import Calibration
from cottonscout.quality import Quality


class Evidence(NamedTuple):
    """What is known about a frame. A part that the model does not give is None."""

    confidence: float
    healthy: bool
    quality: Quality
    leaf_share: float | None = None
    presence: float | None = None
    familiarity: float | None = None


def softmax(logits: Sequence[float], temperature: float) -> list[float]:
    # On a dozen classes, plain floats are several times quicker than numpy.
    top = max(logits)
    weights = [math.exp((logit - top) / temperature) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]


def decide(evidence: Evidence, bars: Calibration) -> tuple[Verdict, Reason | None]:
    # A dark or blurred frame cannot show that there is no leaf either, so these come first.
    if evidence.quality.brightness < bars.min_brightness:
        return "retake", "too_dark"
    if evidence.quality.sharpness < bars.min_sharpness:
        return "retake", "blurred"
    if evidence.presence is not None and evidence.presence < bars.min_presence:
        return "not_crop", None
    if evidence.leaf_share is not None and evidence.leaf_share < bars.min_leaf_share:
        return "retake", "too_far"
    if evidence.confidence < (bars.min_healthy_confidence if evidence.healthy else bars.min_confidence):
        return "unsure", "low_confidence"
    if evidence.familiarity is not None and evidence.familiarity < bars.min_familiarity:
        return "unsure", "unfamiliar"
    return "diagnosed", None
