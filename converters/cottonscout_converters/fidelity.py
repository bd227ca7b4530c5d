"""How much of the float model a converted file keeps."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cottonscout.backends.reference import allowed_deviation, deviation

Answers = Mapping[str, NDArray[np.float32]]
"""A network's outputs by name, with a row for each image."""

MIN_ACCURACY_KEPT = 0.99
# A device's kernels round differently, so a file must pass the device's check with room to spare.
HOST_MARGIN = 0.8
MIN_OVERLAP = {"leaf": 0.9, "lesion": 0.7}
MAX_PRESENCE_SHIFT = 0.05
MAX_FAMILIARITY_SHIFT = 0.05
# Overlap means nothing for a few stray pixels, so at least this share of the picture is counted.
_MIN_AREA = 0.005


@dataclass(frozen=True)
class Fidelity:
    accuracy: float | None
    float_accuracy: float | None
    """Both are None when no image has a label."""
    agreement: float
    """The share of images whose likeliest class is the float model's."""
    faults: tuple[str, ...]


def compare(
    converted: Answers, original: Answers, allowed: NDArray[np.bool_], stored: int, precision: str
) -> Fidelity:
    """Judge a file. `allowed` is images x classes; the first `stored` images are the device's check."""
    accuracy, float_accuracy = (_accuracy(answers["logits"], allowed) for answers in (converted, original))
    agreement = float(np.mean(converted["logits"].argmax(1) == original["logits"].argmax(1)))
    if not all(np.isfinite(values).all() for values in converted.values()):
        return Fidelity(accuracy, float_accuracy, agreement, ("gives values that are not numbers",))

    faults = []
    if accuracy is not None and float_accuracy and accuracy < MIN_ACCURACY_KEPT * float_accuracy:
        faults.append(f"keeps {accuracy / float_accuracy:.1%} of the accuracy")
    off = max(
        deviation(converted["logits"][rows], original["logits"][rows]) for rows in (np.s_[:stored], np.s_[:])
    )
    if off > HOST_MARGIN * allowed_deviation(precision):
        faults.append(f"class scores are {off:.0%} off")
    if "mask" in original:
        for part, overlap in _overlaps(converted["mask"] > 0, original["mask"] > 0).items():
            if overlap < MIN_OVERLAP[part]:
                faults.append(f"{part} masks overlap by {overlap:.0%}")
    if "presence" in original:
        shift = _presence_shift(converted["presence"], original["presence"])
        if shift > MAX_PRESENCE_SHIFT:
            faults.append(f"leaf presence moves by {shift:.0%}")
    if "familiarity" in original:
        scale = max(1.0, float(np.abs(original["familiarity"]).mean()))
        shift = float(np.abs(converted["familiarity"] - original["familiarity"]).mean()) / scale
        if shift > MAX_FAMILIARITY_SHIFT:
            faults.append(f"familiarity moves by {shift:.0%}")
    return Fidelity(accuracy, float_accuracy, agreement, tuple(faults))


def _accuracy(logits: NDArray[np.float32], allowed: NDArray[np.bool_]) -> float | None:
    right = allowed[np.arange(len(logits)), logits.argmax(1)][allowed.any(1)]
    return float(right.mean()) if len(right) else None


def _overlaps(converted: NDArray[np.bool_], original: NDArray[np.bool_]) -> dict[str, float]:
    """Intersection over union, of all images together. A lesion counts only on the leaf."""
    layers = {
        "leaf": (converted[..., 0], original[..., 0]),
        "lesion": (converted.all(-1), original.all(-1)),
    }
    return {
        part: 1 - float(np.mean(one ^ other)) / max(float(np.mean(one | other)), _MIN_AREA)
        for part, (one, other) in layers.items()
    }


def _presence_shift(converted: NDArray[np.float32], original: NDArray[np.float32]) -> float:
    """The mean change in probability, on leaves or on the rest, so that the rarer kind is not drowned."""
    shift = np.abs(np.tanh(converted / 2) - np.tanh(original / 2)) / 2
    # One borderline image alone on its side is no collapse.
    return max(float(shift[side].sum()) / max(int(side.sum()), 10) for side in (original > 0, original <= 0))
