"""All the figures of one tier on one set of photos."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from cottonscout.bundle import Bundle
from cottonscout.manifest import TierName
from cottonscout_trainer.data.errors import DataError, some
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.data.saved_split import SPLIT_NAME, seen_in_training
from cottonscout_trainer.evaluation.bootstrap import Figure
from cottonscout_trainer.evaluation.classes import Answers, ClassScores, score_answers
from cottonscout_trainer.evaluation.masks import MaskScores, score_masks
from cottonscout_trainer.evaluation.outcomes import Outcome, Scorer
from cottonscout_trainer.evaluation.verdicts import VerdictScores, diagnosed_by_source, score_verdicts

log = logging.getLogger(__name__)

TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "healthy_or_not": "Healthy or not, balanced",
    "calibration_error": "Calibration error",
    "calibration_error_single": "Calibration error, single-class labels",
    "diagnosed": "Diagnosed",
    "right_when_diagnosed": "Right when diagnosed",
    "right_when_diagnosed_single": "Right when diagnosed, single-class labels",
    "confidently_wrong": "Diagnosed wrongly",
    "diseased_as_healthy": "Diseased, diagnosed as healthy",
    "unsure": "Unsure",
    "retake": "Asked to retake",
    "refused": "Refused as not the crop",
    "untaught_diagnosed": "Untaught conditions given a diagnosis",
    "healthy_masks_clean": "Healthy leaves with under 1% marked as lesion",
}


@dataclass(frozen=True)
class Evaluation:
    tier: TierName
    split: str
    leaky: bool
    """Whether the model was trained on copies of these photos."""
    classes: ClassScores
    verdicts: VerdictScores
    masks: dict[str, MaskScores]
    others_diagnosed: dict[str, Figure]
    """By source, the share of photos not of the crop that got a diagnosis."""
    answers: Answers = field(repr=False)
    outcomes: Sequence[Outcome] = field(repr=False)
    errors: Sequence[str] = ()

    def headline(self) -> dict[str, Figure]:
        """The figures of `TITLES` that these photos give."""
        figures = vars(self.classes) | vars(self.verdicts)
        partial = (self.answers.taught & ~self.answers.single).any()
        return {
            name: figures[name]
            for name in TITLES
            if figures[name].value is not None and (partial or not name.endswith("_single"))
        }

    def to_dict(self) -> dict[str, Any]:
        """The object that `evaluate --json` prints: plain values first, then each with its interval."""
        details = ("classes", "verdicts", "masks", "others_diagnosed", "errors")
        figures = vars(self.classes) | vars(self.verdicts)
        return {
            "tier": self.tier,
            "split": self.split,
            "leaky": self.leaky,
            "photos": len(self.outcomes),
            **{name: figures[name].value for name in TITLES},
            **{name: msgspec.to_builtins(getattr(self, name)) for name in details},
        }


def evaluate_split(
    bundle: Bundle,
    dataset: Dataset,
    split: str | None = None,
    tier: TierName | None = None,
    masks: Sequence[Sample] = (),
    negatives: Sequence[Sample] = (),
) -> Evaluation:
    """Score one split, or `all`, of data that the bundle may or may not have been trained on."""
    present = {sample.split for sample in dataset.samples}
    split = split or next((name for name in ("val", "test") if name in present), "all")
    chosen = [sample for sample in dataset.samples if split in (sample.split, "all")]
    if not chosen:
        others = some(sorted(filter(None, present))) or "no splits"
        raise DataError(
            f"no photo is in the split {split}: the data has {others}. --split all scores every photo"
        )
    known = set(dataset.class_names)
    if unknown := sorted(
        {name for sample in chosen if not sample.allowed & known for name in sample.allowed}
    ):
        lacks = f"does not know {some(unknown)}; its classes are {some(dataset.class_names, 30)}"
        if not any(sample.allowed & known for sample in chosen):
            raise DataError(f"the model {lacks}")
        log.warning("The model %s. Such photos count only as untaught conditions.", lacks)
    seen = seen_in_training(bundle, chosen)
    if seen:
        held_out = f"evaluate {bundle.folder / SPLIT_NAME} to score those it held out"
        log.warning("Leaky: the model was trained on %d of these photos or their copies; %s.", seen, held_out)
    masks, negatives = (
        [s for s in kind if split == "all" or s.split in (split, None)] for kind in (masks, negatives)
    )
    leaky = bundle.manifest.leaky if seen is None else seen > 0
    return evaluate_bundle(
        bundle, dataset.only(chosen), tier, split=split, masks=masks, negatives=negatives, leaky=leaky
    )


def evaluate_bundle(
    bundle: Bundle,
    dataset: Dataset,
    tier: TierName | None = None,
    *,
    split: str = "all",
    masks: Sequence[Sample] = (),
    negatives: Sequence[Sample] = (),
    leaky: bool = False,
) -> Evaluation:
    """Score every photo given. `dataset` has the bundle's classes, and `split` is only its name."""
    scorer = Scorer(bundle, tier)
    outcomes = scorer.outcomes(dataset.samples)
    if not outcomes:
        raise DataError(f"no photo could be scored: {some(scorer.errors)}")
    # A file may be both a leaf with a mask and a negative; it is one photo.
    others = {sample.path: sample for sample in (*negatives, *masks)}
    for sample in dataset.samples:
        others.pop(sample.path, None)
    other_outcomes = scorer.outcomes(list(others.values()), "Scoring other photos")
    return evaluate_outcomes(dataset, outcomes, scorer.tier, split, other_outcomes, leaky, scorer.errors)


def evaluate_outcomes(
    dataset: Dataset,
    outcomes: Sequence[Outcome],
    tier: TierName,
    split: str,
    others: Sequence[Outcome] = (),
    leaky: bool = False,
    errors: Sequence[str] = (),
) -> Evaluation:
    scored = dataset.only(one.sample for one in outcomes)
    answers = Answers(
        scored, [one.probabilities for one in outcomes], taught=[one.taught for one in outcomes]
    )
    masked = [(one.sample, one.mask) for one in (*outcomes, *others) if one.mask is not None]
    return Evaluation(
        tier,
        split,
        leaky,
        score_answers(answers),
        score_verdicts(answers, [one.verdict for one in outcomes], [one.lesion_percent for one in outcomes]),
        score_masks([sample for sample, _ in masked], (mask for _, mask in masked)),
        diagnosed_by_source(others),
        answers,
        outcomes,
        errors,
    )
