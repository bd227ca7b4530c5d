"""How well probabilities name the class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cottonscout_trainer.data.samples import Dataset
from cottonscout_trainer.evaluation.bootstrap import Bootstrap, Figure, Floats, ratio

CALIBRATION_BINS = 15

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class ClassFigures:
    """One class against the others, on photos with a single-class label."""

    photos: int
    precision: Figure
    recall: Figure
    f1: Figure
    auc: Figure


@dataclass(frozen=True)
class SourceFigures:
    accuracy: Figure
    balanced_accuracy: Figure
    healthy_or_not: Figure


@dataclass(frozen=True)
class ClassScores:
    accuracy: Figure
    """The likeliest class is right when the label allows it."""
    balanced_accuracy: Figure
    """The mean recall over the classes, on photos with a single-class label."""
    healthy_or_not: Figure
    """The mean of the recalls of healthy and of not healthy."""
    calibration_error: Figure
    calibration_error_single: Figure
    per_class: dict[str, ClassFigures]
    per_source: dict[str, SourceFigures]
    confusion: dict[str, list[int]]
    """Label to how often each class was the likeliest."""


class Answers:
    """Probabilities (samples x classes) beside the labels.

    Accuracy leaves out photos that no answer could get right: those whose label allows none of the
    classes, and those not `taught`, whose class was missing from a fold's training photos.
    """

    def __init__(
        self, dataset: Dataset, probabilities: ArrayLike, seed: int = 0, taught: ArrayLike = True
    ) -> None:
        self.dataset = dataset
        self.allowed = dataset.allowed()
        self.probabilities = np.asarray(probabilities, float)
        if self.probabilities.shape != self.allowed.shape:
            raise ValueError(f"{self.probabilities.shape} probabilities for {self.allowed.shape} labels")
        self.bootstrap = Bootstrap([sample.group or str(sample.path) for sample in dataset.samples], seed)
        self.top, self.confidence = self.probabilities.argmax(1), self.probabilities.max(1)
        self.right: Flags = self.allowed[np.arange(len(self.top)), self.top]
        known = np.asarray(self.allowed.any(1))
        self.taught: Flags = known & np.asarray(taught, bool)
        self.single: Flags = np.array([len(s.allowed) == 1 for s in dataset.samples], bool) & self.taught
        healthy = np.array([info.healthy for info in dataset.classes])
        self.says_healthy: Flags = healthy[self.top]
        self.healthy: Flags = known & ~self.allowed[:, ~healthy].any(1)
        self.diseased: Flags = known & ~self.allowed[:, healthy].any(1) & healthy.any()
        self.sources = np.array([sample.source for sample in dataset.samples], str)

    def confidence_bins(self) -> NDArray[np.intp]:
        return np.minimum(self.confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)


def score_classes(dataset: Dataset, probabilities: ArrayLike, seed: int = 0) -> ClassScores:
    return score_answers(Answers(dataset, probabilities, seed))


def score_answers(answers: Answers) -> ClassScores:
    overall = _source_figures(answers, np.ones_like(answers.right))
    return ClassScores(
        overall.accuracy,
        overall.balanced_accuracy,
        overall.healthy_or_not,
        _calibration_error(answers, answers.taught),
        _calibration_error(answers, answers.single),
        {name: _class_figures(answers, index) for index, name in enumerate(answers.dataset.class_names)},
        {
            name: _source_figures(answers, answers.sources == name)
            for name in sorted(set(answers.sources.tolist()))
        },
        _confusion(answers),
    )


def _source_figures(answers: Answers, among: Flags) -> SourceFigures:
    sides = np.stack([answers.healthy, answers.diseased], 1) & among[:, None]
    on_side = answers.says_healthy == answers.healthy
    return SourceFigures(
        answers.bootstrap.mean(answers.right, among & answers.taught),
        _mean_recall(answers.bootstrap, answers.right, answers.allowed & (answers.single & among)[:, None]),
        _mean_recall(answers.bootstrap, on_side, sides) if sides.any(0).all() else Figure(),
    )


def _mean_recall(bootstrap: Bootstrap, right: Flags, members: Flags) -> Figure:
    recalls = ratio(bootstrap.sums(members & right[:, None]), bootstrap.sums(members))
    means = ratio(np.nansum(recalls, 1), np.isfinite(recalls).sum(1))
    return bootstrap.share_figure(means, np.asarray(members.any(1)))


def _calibration_error(answers: Answers, among: Flags) -> Figure:
    """The gap between confidence and accuracy in bins of equal width, weighted by their photos."""
    gaps = np.eye(CALIBRATION_BINS)[answers.confidence_bins()]
    gaps *= ((answers.confidence - answers.right) * among)[:, None]
    bootstrap = answers.bootstrap
    errors = ratio(np.abs(bootstrap.sums(gaps)).sum(1), bootstrap.sums(among))
    # Resampling adds noise to every gap and so raises their sum: the interval is centred on the data's own.
    if among.any():
        errors[1:] = np.maximum(errors[1:] - np.nanmedian(errors[1:]) + errors[0], 0)
    return bootstrap.figure(errors, among)


def _class_figures(answers: Answers, index: int) -> ClassFigures:
    bootstrap = answers.bootstrap
    truly, said = answers.single & answers.allowed[:, index], answers.single & (answers.top == index)
    hits, trues, saids = bootstrap.sums(np.stack([truly & said, truly, said], 1)).T
    areas = _areas_under_roc(bootstrap, answers.probabilities[:, index], truly, answers.single & ~truly)
    return ClassFigures(
        photos=int(truly.sum()),
        precision=bootstrap.share_figure(ratio(hits, saids), said),
        recall=bootstrap.share_figure(ratio(hits, trues), truly),
        f1=bootstrap.share_figure(ratio(2 * hits, trues + saids), truly | said),
        auc=bootstrap.share_figure(areas, truly),
    )


def _areas_under_roc(bootstrap: Bootstrap, scores: Floats, positive: Flags, negative: Flags) -> Floats:
    """The chance that a positive outscores a negative, with ties as a half."""
    negatives = np.flatnonzero(negative)[np.argsort(scores[negative])]
    below, through = (
        np.searchsorted(scores[negatives], scores[positive], side) for side in ("left", "right")
    )

    def areas(weights: Floats) -> Floats:
        beaten = np.pad(weights[:, negatives].cumsum(1), ((0, 0), (1, 0)))
        positives = weights[:, positive]
        wins = (positives * (beaten[:, below] + beaten[:, through])).sum(1) / 2
        return ratio(wins, positives.sum(1) * beaten[:, -1])

    return bootstrap.apply(areas)


def _confusion(answers: Answers) -> dict[str, list[int]]:
    dataset = answers.dataset
    rows = {name: [0] * len(dataset.classes) for name in dataset.class_names}
    for sample, top in zip(dataset.samples, answers.top, strict=True):
        rows.setdefault(dataset.label_of(sample), [0] * len(dataset.classes))[top] += 1
    return rows
