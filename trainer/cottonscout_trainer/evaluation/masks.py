"""How well masks match drawn ones, in the parts that each source drew."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from cottonscout.masks import LEAF, LESION, resize_mask
from cottonscout.photos import Pixels
from cottonscout_trainer.data.mask_file import read_mask
from cottonscout_trainer.data.samples import Sample
from cottonscout_trainer.evaluation.bootstrap import Bootstrap, Figure, Floats, ratio

MAP_THRESHOLDS = np.linspace(0.5, 0.95, 10)


@dataclass(frozen=True)
class Overlap:
    iou: Figure
    dice: Figure
    """Both count the pixels of all photos together."""
    mean_iou: Figure
    map: Figure
    """The share of photos whose IoU reaches a threshold, averaged over 0.50, 0.55 ... 0.95."""


@dataclass(frozen=True)
class MaskScores:
    photos: int
    leaf: Overlap
    lesion: Overlap
    severity_error: Figure
    """The mean absolute error in points, where both leaf and lesions were drawn."""


def score_masks(samples: Sequence[Sample], masks: Iterable[Pixels], seed: int = 0) -> dict[str, MaskScores]:
    """Scores by source and, for several sources, by `marks`. A mask spans its photo, at any size."""
    counts = np.array([_pixel_counts(*pair) for pair in zip(samples, masks, strict=True)], float)
    rows = {source: [s.source == source for s in samples] for source in sorted({s.source for s in samples})}
    for marks in sorted({sample.marks for sample in samples}):
        if len({sample.source for sample in samples if sample.marks == marks}) > 1:
            rows[f"all that mark {marks}"] = [sample.marks == marks for sample in samples]
    return {
        name: _scores(list(compress(samples, among)), counts[among], seed) for name, among in rows.items()
    }


def _pixel_counts(sample: Sample, mask: Pixels) -> list[list[int]]:
    """For the leaf and for lesions: pixels in both masks, in the drawn one and in the predicted one."""
    if sample.mask is None:
        raise ValueError(f"{sample.path} has no mask to score against")
    drawn = read_mask(sample.mask)
    mask = resize_mask(mask, drawn.shape[1], drawn.shape[0])
    layers = [(drawn >= level, mask >= level) for level in (LEAF, LESION)]
    return [[int(np.count_nonzero(part)) for part in (one & other, one, other)] for one, other in layers]


def _scores(samples: Sequence[Sample], counts: Floats, seed: int) -> MaskScores:
    bootstrap = Bootstrap([sample.group or str(sample.path) for sample in samples], seed)
    leaf, lesion = (np.array([part in sample.marks for sample in samples]) for part in ("leaf", "lesion"))
    drawn, predicted = (100 * counts[:, 1, side] / np.maximum(counts[:, 0, side], 1) for side in (1, 2))
    return MaskScores(
        len(samples),
        _overlap(bootstrap, counts[:, 0], leaf),
        _overlap(bootstrap, counts[:, 1], lesion),
        bootstrap.mean(np.abs(predicted - drawn), leaf & lesion),
    )


def _overlap(bootstrap: Bootstrap, counts: Floats, marked: NDArray[np.bool_]) -> Overlap:
    both, drawn, predicted = bootstrap.sums(counts * marked[:, None]).T
    each = ratio(counts[:, 0], counts[:, 1] + counts[:, 2] - counts[:, 0])
    # A photo where neither mask shows the part says nothing about overlap.
    shown = marked & np.isfinite(each)
    return Overlap(
        iou=bootstrap.figure(ratio(both, drawn + predicted - both), marked),
        dice=bootstrap.figure(ratio(2 * both, drawn + predicted), marked),
        mean_iou=bootstrap.mean(each, shown),
        map=bootstrap.mean((each[:, None] >= MAP_THRESHOLDS - 1e-9).mean(1), shown),
    )
