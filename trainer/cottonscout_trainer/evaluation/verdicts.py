"""How often the app answers, and how often it is right when it does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cottonscout_trainer.evaluation.bootstrap import Bootstrap, Figure
from cottonscout_trainer.evaluation.classes import Answers
from cottonscout_trainer.evaluation.outcomes import Outcome

CLEAN_LESION_PERCENT = 1.0


@dataclass(frozen=True)
class VerdictScores:
    diagnosed: Figure
    unsure: Figure
    retake: Figure
    refused: Figure
    """Photos of the crop with the verdict `not_crop`."""
    right_when_diagnosed: Figure
    right_when_diagnosed_single: Figure
    """The same on single-class labels alone, where a vague label cannot help."""
    confidently_wrong: Figure
    """Of all photos, those that were diagnosed wrongly."""
    diseased_as_healthy: Figure
    untaught_diagnosed: Figure
    """Of photos whose label names none of the model's classes, those that got a diagnosis."""
    healthy_masks_clean: Figure
    """Of healthy photos whose raw mask shows a leaf, those with under 1% of it marked as lesion."""


def score_verdicts(
    answers: Answers, verdicts: Sequence[str], lesion_percents: Sequence[float | None]
) -> VerdictScores:
    mean, taught = answers.bootstrap.mean, answers.taught
    verdict, lesions = np.array(verdicts, str), np.array(lesion_percents, float)
    diagnosed = verdict == "diagnosed"
    return VerdictScores(
        diagnosed=mean(diagnosed, taught),
        unsure=mean(verdict == "unsure", taught),
        retake=mean(verdict == "retake", taught),
        refused=mean(verdict == "not_crop", taught),
        right_when_diagnosed=mean(answers.right, diagnosed & taught),
        right_when_diagnosed_single=mean(answers.right, diagnosed & answers.single),
        confidently_wrong=mean(diagnosed & ~answers.right, taught),
        diseased_as_healthy=mean(diagnosed & answers.says_healthy, answers.diseased),
        untaught_diagnosed=mean(diagnosed, ~taught),
        healthy_masks_clean=mean(lesions < CLEAN_LESION_PERCENT, answers.healthy & np.isfinite(lesions)),
    )


def diagnosed_by_source(outcomes: Sequence[Outcome]) -> dict[str, Figure]:
    """For photos that are not of the crop, the share that got a diagnosis all the same."""
    bootstrap = Bootstrap([outcome.sample.group for outcome in outcomes])
    diagnosed = np.array([outcome.verdict == "diagnosed" for outcome in outcomes])
    sources = [outcome.sample.source for outcome in outcomes]
    return {name: bootstrap.mean(diagnosed, np.array(sources) == name) for name in sorted(set(sources))}
