"""The runtimes that can run a tier's graph, behind one interface."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cottonscout.backends.litert import LiteRTNetwork
from cottonscout.bundle import Bundle
from cottonscout.errors import BundleError
from cottonscout.manifest import TierName
from cottonscout.photos import Pixels

Outputs = dict[str, NDArray[np.float32]]
"""Without the batch axis: `logits` (classes), and optionally `mask` (height, width, 2: the leaf's
and the lesions' logits), `presence` (1: a logit) and `familiarity` (classes)."""


class Network(Protocol):
    backend: str

    def run(self, image: Pixels) -> Outputs:
        """Run one square RGB image of the tier's input size. Not safe to call from two threads."""


def load_network(bundle: Bundle, tier: TierName, threads: int, backend: str | None = None) -> Network:
    backend = backend or "tflite"
    file = next((file for file in bundle.manifest.tiers[tier].files if file.backend == backend), None)
    if file is None:
        raise BundleError(f"bundle {bundle.folder} has no {backend} file for tier {tier}")
    return LiteRTNetwork(bundle.verified_path(file), threads)
