"""A drawn mask on disk."""

from pathlib import Path

import numpy as np

from cottonscout.masks import LESION
from cottonscout.photos import Pixels, open_photo
from cottonscout_trainer.data.errors import DataError


def read_mask(path: Path) -> Pixels:
    """Height x width of 0 background, 1 leaf and 2 lesion. A sample's `marks` says which of these hold."""
    with open_photo(path) as image:
        values = np.asarray(image)
    if values.ndim != 2 or values.max() > LESION:
        found = "is a colour picture" if values.ndim != 2 else f"holds the value {values.max()}"
        raise DataError(
            f"the mask {path} {found}: it needs one channel, of 0 background, 1 leaf and 2 lesion"
        )
    return values.astype(np.uint8)
