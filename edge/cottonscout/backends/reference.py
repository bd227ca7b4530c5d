"""Whether a backend reproduces the answers that a bundle stores."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from cottonscout.drawn import check_leaves
from cottonscout.photos import Pixels
from cottonscout.preprocess import network_input

# Rounding to 8 bits moves the shipped networks by 0.05 to 0.15, and swapping red and blue by over 0.3.
_MAX_FLOAT_DEVIATION, _MAX_8_BIT_DEVIATION = 0.1, 0.3
# Logits that are all but equal say nothing, and should not magnify rounding.
_MIN_SPREAD = 0.25


@cache
def check_images(size: int) -> Sequence[Pixels]:
    return [network_input(leaf, size) for leaf in check_leaves()]


def allowed_deviation(precision: str) -> float:
    return _MAX_FLOAT_DEVIATION if precision.startswith("float") else _MAX_8_BIT_DEVIATION


def deviation(logits: ArrayLike, reference: ArrayLike) -> float:
    """The root mean square error of rows of logits, as a share of the spread of the reference's."""
    got, wanted = np.asarray(logits, float), np.asarray(reference, float)
    if got.shape != wanted.shape or not np.isfinite(got).all():
        return np.inf
    # Adding one number to a whole row changes no probability, so variances ignore it.
    error, spread = (np.sqrt(rows.var(axis=1).mean()) for rows in (got - wanted, wanted))
    return float(error / max(spread, _MIN_SPREAD))
