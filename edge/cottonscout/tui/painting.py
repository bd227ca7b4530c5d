"""A frame with its mask or explanation, at the size of a widget."""

import cv2
import numpy as np

from cottonscout.explain import AGAINST, FOR, Explanation
from cottonscout.explain.overlay import MIN_SHOWN_STRENGTH
from cottonscout.masks import LESION, resize_mask
from cottonscout.photos import Pixels

Painting = tuple[Pixels, np.ndarray]
"""Two by two pixels for each cell, and each cell's mark: see `cells.ansi_rows`."""

OUTLINE_COLOUR, LESION_COLOUR = (255, 255, 255), (255, 110, 220)
LESION_MARK = "x"


def cells_for(frame: Pixels, columns: int, rows: int) -> tuple[int, int]:
    """The most columns and rows that keep the frame's shape, with cells twice as high as wide."""
    shape = 2 * frame.shape[1] / frame.shape[0]
    return max(1, min(columns, round(rows * shape))), max(1, min(rows, round(columns / shape)))


def plain(frame: Pixels, columns: int, rows: int) -> Painting:
    # An area filter is quick only for whole factors.
    near = cv2.resize(frame, (4 * columns, 8 * rows), interpolation=cv2.INTER_LINEAR)
    image = cv2.resize(near, (2 * columns, 2 * rows), interpolation=cv2.INTER_AREA)
    return np.asarray(image, np.uint8), np.zeros((rows, columns), int)


def with_mask(frame: Pixels, mask: Pixels | None, columns: int, rows: int) -> Painting:
    """The leaf outlined against dimmed surroundings, with its lesions tinted and marked."""
    image, marks = plain(frame, columns, rows)
    if mask is None or not mask.any():
        return image, marks
    mask = resize_mask(mask, 2 * columns, 2 * rows)
    leaf, lesion = (mask > 0).view(np.uint8), mask == LESION
    image = np.where(leaf[..., None], image, image // 2)
    image[lesion] = 0.6 * image[lesion] + 0.4 * np.array(LESION_COLOUR)
    image[cv2.dilate(leaf, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > leaf] = OUTLINE_COLOUR
    marks[_half_set(lesion)] = ord(LESION_MARK)
    return image, marks


def with_evidence(frame: Pixels, explanation: Explanation, columns: int, rows: int) -> Painting:
    """Signs take the place of the stripes of `explain.overlay`, which cells are too coarse to show."""
    image, marks = plain(frame, columns, rows)
    strength = np.zeros(image.shape[:2])
    part = strength[explanation.region.slices(strength.shape)]
    numbers = cv2.resize(explanation.superpixels, part.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    part[:] = explanation.weights[numbers.astype(int)] / (np.abs(explanation.weights).max() or 1)
    for sign, colour, mark in ((1, FOR, "+"), (-1, AGAINST, "-")):
        shown = sign * strength >= MIN_SHOWN_STRENGTH
        opacity = 0.3 + 0.45 * np.abs(strength[shown, None])
        image[shown] = image[shown] * (1 - opacity) + opacity * colour
        marks[_half_set(shown)] = ord(mark)
    return image, marks


def _half_set(pixels: np.ndarray) -> np.ndarray:
    """The cells with at least two of their four pixels set."""
    return np.sum([pixels[y::2, x::2] for y in (0, 1) for x in (0, 1)], axis=0) >= 2
