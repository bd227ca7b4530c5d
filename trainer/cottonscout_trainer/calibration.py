"""Sets each tier's temperature and verdict bars from validation photos, through the engine."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, logsumexp, softmax
from tqdm import tqdm

from cottonscout.bundle import Bundle
from cottonscout.diagnosis import Diagnosis
from cottonscout.engine import Diagnoser
from cottonscout.manifest import Calibration, TierName
from cottonscout_trainer.data.samples import Dataset, Sample

LOCATOR_SHARES = (0.0, 0.5)
RIGHT_WHEN_DIAGNOSED = 0.975
RIGHT_ON_SINGLE_LABELS = 0.96
SICK_CALLED_HEALTHY = 0.01
CROP_REFUSED = 0.02
UNFAMILIAR = 0.02
"""The share of right answers on single-class labels given up, to be `unsure` of untaught conditions."""

# A few dozen photos that all come out right must not remove a bar, nor sharpen without end.
LOWEST_CONFIDENCE = 0.75
_TEMPERATURE_PRIOR = 2.0
_BARS = np.append(np.arange(LOWEST_CONFIDENCE, 0.995, 0.01).round(2), 0.995)


def calibrate(bundle: Bundle, val: Dataset, negatives: Sequence[Sample]) -> Bundle:
    """The bundle with each tier calibrated, saved."""
    tiers = dict(bundle.manifest.tiers)
    for name, tier in tiers.items():
        tiers[name] = structs.replace(tier, calibration=_calibrate_tier(bundle, name, val, negatives))
    calibrated = replace(bundle, manifest=structs.replace(bundle.manifest, tiers=tiers))
    calibrated.save()
    return calibrated


def fit_temperature(logits: NDArray[np.floating], allowed: NDArray[np.bool_]) -> float:
    """The temperature that gives the labels' classes the most probability."""

    def loss(log_temperature: float) -> float:
        return _TEMPERATURE_PRIOR * log_temperature**2 + _surprise(logits / np.exp(log_temperature), allowed)

    return float(np.exp(minimize_scalar(loss, bounds=(-2, 3), method="bounded").x))


def confidence_bars(
    probabilities: NDArray[np.floating], allowed: NDArray[np.bool_], healthy: NDArray[np.bool_]
) -> tuple[float, float]:
    """The lowest confidences, for a condition and for `healthy`, at which answers are right often enough."""
    likeliest, confidence = probabilities.argmax(1), probabilities.max(1)
    right = allowed[np.arange(len(allowed)), likeliest]
    single = allowed.sum(1) == 1
    sick = ~allowed[:, healthy].any(1)
    missed = sick & healthy[likeliest]

    def right_enough(answered: NDArray[np.bool_], share: float) -> bool:
        return bool(right[answered].sum() >= share * answered.sum())

    passing = (
        bar
        for bar in _BARS
        if right_enough(confidence >= bar, RIGHT_WHEN_DIAGNOSED)
        and right_enough((confidence >= bar) & single, RIGHT_ON_SINGLE_LABELS)
    )
    general = next(passing, _BARS[-1])
    safe = (bar for bar in _BARS if (missed & (confidence >= bar)).sum() <= SICK_CALLED_HEALTHY * sick.sum())
    return float(general), float(max(general, next(safe, _BARS[-1])))


def presence_bar(presences: Sequence[float | None], checked: bool) -> float:
    """As strict as the crop's own photos allow, for the sake of crops that training never showed.

    A head that was not `checked` against negatives comes from other photos, and gets more slack.
    """
    return float(np.clip(lower_tail(presences, CROP_REFUSED), 0.1, 0.9 if checked else 0.5))


def familiarity_bar(
    likeness: Sequence[float | None], logits: NDArray[np.floating], allowed: NDArray[np.bool_]
) -> float:
    right = allowed[np.arange(len(allowed)), logits.argmax(1)] & (allowed.sum(1) == 1)
    return lower_tail(list(compress(likeness, right)), UNFAMILIAR) if right.any() else -1.0


def _calibrate_tier(bundle: Bundle, tier: TierName, val: Dataset, negatives: Sequence[Sample]) -> Calibration:
    shares = LOCATOR_SHARES if bundle.manifest.tiers[tier].locator else (0.0,)
    allowed = val.allowed()
    # A partial label forgives a wrong choice among its classes, so it would reward overconfidence.
    single = allowed.sum(1) == 1
    trials = []
    for share in shares:
        answers = _raw_answers(bundle, tier, share, val.samples)
        logits = np.log(np.array([list(answer.probabilities.values()) for answer in answers]).clip(1e-300))
        temperature = fit_temperature(logits[single], allowed[single])
        surprise = _surprise(logits[single] / temperature, allowed[single])
        trials.append((surprise, share, temperature, logits, answers))
    _, share, temperature, logits, answers = min(trials, key=lambda trial: trial[:2])
    healthy = np.array([info.healthy for info in val.classes])
    confidence, healthy_confidence = confidence_bars(softmax(logits / temperature, axis=1), allowed, healthy)

    defaults = Calibration()
    presence, familiarity = defaults.min_presence, defaults.min_familiarity
    if answers[0].presence is not None:
        presence = presence_bar([answer.presence for answer in answers], checked=bool(negatives))
    if answers[0].familiarity is not None:
        familiarity = familiarity_bar([answer.familiarity for answer in answers], logits, allowed)
    return Calibration(
        locator_share=share,
        temperature=round(temperature, 4),
        min_confidence=confidence,
        min_healthy_confidence=healthy_confidence,
        min_presence=round(presence, 4),
        min_familiarity=round(familiarity, 4),
        min_sharpness=round(min(defaults.min_sharpness, lower_tail([a.sharpness for a in answers], 0.01)), 4),
    )


def _raw_answers(bundle: Bundle, tier: TierName, share: float, samples: Sequence[Sample]) -> list[Diagnosis]:
    raw = structs.replace(bundle.manifest.tiers[tier], calibration=Calibration(locator_share=share))
    manifest = structs.replace(bundle.manifest, tiers=bundle.manifest.tiers | {tier: raw})
    diagnoser = Diagnoser(replace(bundle, manifest=manifest), tier)
    bar = tqdm(samples, f"Calibrating {tier}", leave=False, disable=None)
    return [replace(diagnoser.diagnose(sample.path), mask=None) for sample in bar]


def _surprise(logits: NDArray[np.floating], allowed: NDArray[np.bool_]) -> float:
    """The negative log-likelihood of the labels."""
    return -float(logsumexp(np.where(allowed, log_softmax(logits, axis=1), -np.inf), axis=1).sum())


def lower_tail(values: Sequence[float | None], share: float) -> float:
    """A bar that about `share` of new photos fall under. With few values it lies below them all."""
    ordered = np.sort(np.array(values, float))
    if share * len(ordered) >= 1:
        return float(np.quantile(ordered, share))
    return float(ordered[0] - ordered.std() / 2)
