"""What LIME found."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cottonscout.manifest import ClassInfo
from cottonscout.photos import Pixels
from cottonscout.preprocess import Region


@dataclass(frozen=True, eq=False)
class Explanation:
    explained: ClassInfo
    tier: str
    """The tier that was asked."""
    region: Region
    superpixels: Pixels
    """A grid over `region`: 0 off the leaf, else the superpixel's number."""
    weights: NDArray[np.float64]
    """By superpixel number: how much it adds to the class's log-odds. Number 0 has weight 0."""

    @property
    def caption(self) -> str:
        return f"Evidence on {self.explained.display_name}, by LIME on the {self.tier} model"
