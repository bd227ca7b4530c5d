"""Cutting a leaf into superpixels, and hiding some of them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cottonscout.photos import Pixels

GRID = 96
HIDDEN = 128


def leaf_superpixels(image: Pixels, leaf: NDArray[np.bool_], count: int) -> Pixels:
    """About `count` patches of like colour, numbered from 1, on a square grid; 0 is off the leaf."""
    from skimage.segmentation import slic

    small = cv2.resize(image, (GRID, GRID), interpolation=cv2.INTER_AREA)
    return slic(small, count, compactness=20, sigma=1, mask=leaf).astype(np.uint8)


def hide(image: Pixels, superpixels: Pixels, hidden: NDArray[np.bool_]) -> Pixels:
    """The image with grey over each superpixel for whose number `hidden` is true."""
    shown = image.copy()
    shown[hidden[superpixels]] = HIDDEN
    return shown
