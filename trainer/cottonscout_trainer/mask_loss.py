"""Training targets and the loss for masks that mark the leaf, the lesions or both."""

from typing import Any

import numpy as np
from keras import ops
from numpy.typing import NDArray

from cottonscout.masks import LEAF, LESION
from cottonscout.photos import Pixels
from cottonscout_trainer.data.samples import Marks

UNMARKED = -1.0


def mask_target(mask: Pixels, marks: Marks) -> NDArray[np.float32]:
    """Height x width x (leaf, lesion): 0 to 1, or `UNMARKED` where the mask's maker did not say."""
    target = np.dstack([mask >= LEAF, mask == LESION]).astype(np.float32)
    for channel, name in enumerate(("leaf", "lesion")):
        if name not in marks:
            target[..., channel] = UNMARKED
    return target


def mask_loss(target: Any, logits: Any, dice_weight: float = 0.5) -> Any:
    """Weighted Dice plus cross-entropy, over the marked pixels."""
    marked = ops.cast(target >= 0, "float32")
    target = target * marked
    pixels = (0, 1, 2)
    entropy = ops.binary_crossentropy(target, logits, from_logits=True)
    entropy = ops.sum(entropy * marked, pixels) / (ops.sum(marked, pixels) + 1)
    # Dice over the whole batch, since a leaf with no lesion has no Dice of its own.
    predicted = ops.sigmoid(logits) * marked
    dice = (2 * ops.sum(predicted * target, pixels) + 1) / (ops.sum(predicted + target, pixels) + 1)
    return ops.sum(dice_weight * (1 - dice) + (1 - dice_weight) * entropy)
