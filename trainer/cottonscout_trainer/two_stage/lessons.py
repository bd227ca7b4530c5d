"""The photos with masks that the segmenter learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from cottonscout.drawn import LOOKS, draw_leaf
from cottonscout.engine import Diagnoser
from cottonscout.masks import resize_mask
from cottonscout.photos import Pixels
from cottonscout_trainer.data.mask_file import read_mask
from cottonscout_trainer.data.samples import Dataset, Marks, Sample
from cottonscout_trainer.recipes import Job
from cottonscout_trainer.two_stage.preparation import INPUT_SIZE, read_input

MODEL_LABELLED = "model-labelled, by the shipped model"
GENERATED = "generated leaves"
HEALTHY = "healthy photos"
_MOST_STAND_INS = 400


@dataclass(frozen=True)
class Lesson:
    photo: Pixels
    mask: Pixels
    marks: Marks
    source: str


def gather_lessons(job: Job, most: int) -> list[Lesson]:
    """Up to `most` of the training masks, and stand-ins unless these mark both leaves and lesions.

    The shipped model labels the job's own photos for that. It may have learned from the photos that
    a fold holds out, so a fold gets generated leaves instead.
    """
    given = [s for s in job.masks if s.split != "val"] + [s for s in job.train.samples if s.mask]
    lessons = [
        _lesson(read_input(sample.path), read_mask(sample.mask), sample.marks, sample.source)
        for sample in tqdm(_some(given, most), "Reading masks", unit="mask", disable=None)
        if sample.mask
    ]
    count = min(most, _MOST_STAND_INS)
    if all(any(part in lesson.marks for lesson in lessons) for part in ("leaf", "lesion")):
        # Folds do without, so that they share one segmenter.
        return lessons + ([] if job.held_out else _unspotted(job.train, count // 2))
    if job.held_out:
        return lessons + _generated(count)
    return lessons + _model_labelled(_some(job.train.samples, count))


def _some(samples: Sequence[Sample], most: int) -> list[Sample]:
    """Evenly spaced in the order of their paths, which keeps classes and sources in proportion."""
    ordered = sorted(samples, key=lambda sample: sample.path)
    return [
        ordered[index] for index in np.linspace(0, len(ordered), min(most, len(ordered)), False, dtype=int)
    ]


def _unspotted(train: Dataset, most: int) -> list[Lesson]:
    """Lesions learned from other crops alone get drawn on this one's veins, glare and soil."""
    healthy = {info.name for info in train.classes if info.healthy}
    empty = np.zeros((INPUT_SIZE, INPUT_SIZE), np.uint8)
    return [
        Lesson(read_input(sample.path), empty, "lesion", HEALTHY)
        for sample in _some([sample for sample in train.samples if sample.allowed <= healthy], most)
    ]


def _model_labelled(samples: Sequence[Sample]) -> list[Lesson]:
    shipped = Diagnoser()
    masks = (shipped.diagnose(sample.path).mask for sample in tqdm(samples, "Labelling masks", disable=None))
    return [
        _lesson(read_input(sample.path), mask, "leaf+lesion", MODEL_LABELLED)
        for sample, mask in zip(samples, masks, strict=True)
        if mask is not None
    ]


def _generated(count: int) -> list[Lesson]:
    leaves = (draw_leaf(seed, LOOKS[seed % len(LOOKS)], INPUT_SIZE, INPUT_SIZE) for seed in range(count))
    return [Lesson(leaf.photo, leaf.mask, "leaf+lesion", GENERATED) for leaf in leaves]


def _lesson(photo: Pixels, mask: Pixels, marks: Marks, source: str) -> Lesson:
    return Lesson(photo, resize_mask(mask, INPUT_SIZE, INPUT_SIZE), marks, source)
