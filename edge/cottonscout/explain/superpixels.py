"""Cutting a leaf into superpixels, and hiding some of them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cottonscout.diagnosis import Diagnosis
from cottonscout.masks import leaf_share, resize_mask
from cottonscout.photos import Pixels

GRID = 112
MIN_LEAF_SHARE = 0.02
_GREY = 128


def leaf_superpixels(image: Pixels, diagnosis: Diagnosis, count: int) -> Pixels:
    """At most `count` patches of like colour on a network's input, numbered from 1; 0 is off the leaf.

    Where no leaf was found, the whole picture is cut up.
    """
    from scipy.ndimage import binary_fill_holes
    from skimage.segmentation import slic

    leaf = None
    if diagnosis.mask is not None:
        seen = resize_mask(diagnosis.mask[diagnosis.region.slices(diagnosis.mask.shape)], GRID, GRID)
        # A dead centre or a chewed hole may be masked as background, yet be the best evidence.
        leaf = binary_fill_holes(seen) if leaf_share(seen) >= MIN_LEAF_SHARE else None
    small = cv2.resize(image, (GRID, GRID), interpolation=cv2.INTER_AREA)
    numbers = slic(small, count, compactness=20, sigma=1, mask=leaf)
    # SLIC can give a few more than it is asked for. The smallest of those are left out.
    areas = np.bincount(numbers.ravel())[1:]
    largest = 1 + np.argsort(-areas, kind="stable")[: min(count, np.count_nonzero(areas))]
    renumbered = np.zeros(len(areas) + 1, np.uint8)
    renumbered[largest] = 1 + np.arange(len(largest))
    return np.asarray(
        cv2.resize(renumbered[numbers], image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT), np.uint8
    )


def hide(image: Pixels, superpixels: Pixels, hidden: NDArray[np.bool_]) -> Pixels:
    """The image with each superpixel covered for whose number `hidden` is true."""
    table = np.zeros(256, np.uint8)
    table[: len(hidden)] = hidden
    return np.asarray(
        cv2.copyTo(np.full_like(image, _GREY), cv2.LUT(superpixels, table), image.copy()), np.uint8
    )
