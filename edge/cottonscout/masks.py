"""Leaf masks: their values, the areas they give, and their PNG form."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cottonscout.photos import Pixels

BACKGROUND, LEAF, LESION = 0, 1, 2
PALETTE = ((0, 0, 0), (0, 158, 115), (230, 159, 0))


def mask_from_logits(logits: NDArray[np.float32]) -> Pixels:
    """Join a network's leaf and lesion channels. A lesion counts only on the leaf."""
    marked = (logits > 0).view(np.uint8)
    return marked[..., 0] << marked[..., 1]


def leaf_share(mask: Pixels) -> float:
    return int(np.count_nonzero(mask)) / mask.size


def severity_percent(mask: Pixels) -> float | None:
    """Lesion area over leaf area; None when the mask has no leaf."""
    leaf = int(np.count_nonzero(mask))
    return 100 * int(np.count_nonzero(mask == LESION)) / leaf if leaf else None


def resize_mask(mask: Pixels, width: int, height: int) -> Pixels:
    """Resize with smooth outlines, and without making a leaf value between background and lesion."""
    layers = np.dstack([mask >= LEAF, mask == LESION]).astype(np.float32) - np.float32(0.5)
    return mask_from_logits(np.asarray(cv2.resize(layers, (width, height)), np.float32))


def mask_image(mask: Pixels, width: int, height: int) -> Image.Image:
    """A palette image whose pixel values are the mask's."""
    image = Image.fromarray(resize_mask(mask, width, height))
    image.putpalette([level for colour in PALETTE for level in colour])
    return image
