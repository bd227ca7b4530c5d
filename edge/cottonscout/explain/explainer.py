"""LIME: hide parts of the leaf, watch the answer move, and fit a linear model to that."""

import math
import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cottonscout.engine import Diagnoser
from cottonscout.errors import CottonscoutError, MissingExtraError
from cottonscout.explain.explanation import Explanation
from cottonscout.explain.superpixels import hide, leaf_superpixels
from cottonscout.photos import Pixels
from cottonscout.preprocess import network_input


class Effort(NamedTuple):
    superpixels: int
    samples: int
    """A power of two."""


# Fixed counts, not a time limit, so that every device draws the same picture.
EFFORT = {"fast": Effort(40, 512), "careful": Effort(16, 32)}
KERNEL_WIDTH = 0.25


class CancelledError(CottonscoutError):
    """The explanation was no longer wanted."""


def require_lime() -> None:
    if find_spec("lime") is None:
        raise MissingExtraError("Explaining a diagnosis", "explain")


class Explainer:
    """Explains one tier's answers. The same frame and class always give the same explanation."""

    def __init__(self, diagnoser: Diagnoser) -> None:
        require_lime()
        self._diagnoser = diagnoser

    def explain(
        self,
        frame: Pixels,
        class_name: str | None = None,
        progress: Callable[[float], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Explanation:
        """Explain a class, by default the likeliest. `progress` is told the share that is done."""
        diagnoser, effort = self._diagnoser, EFFORT[self._diagnoser.tier]
        manifest = diagnoser.bundle.manifest
        if class_name is not None and class_name not in manifest.class_names:
            raise CottonscoutError(f"model {diagnoser.bundle.id} has no class {class_name!r} to explain")
        diagnosis = diagnoser.diagnose(frame)
        index = manifest.class_names.index(class_name or diagnosis.likeliest)
        image = network_input(frame, diagnoser.spec.input_size, diagnosis.region)
        superpixels = leaf_superpixels(image, diagnosis, effort.superpixels)

        shown = _neighbourhood(effort.samples, int(superpixels.max()))
        odds = []
        for done, row in enumerate(shown, 1):
            if cancel and cancel.is_set():
                raise CancelledError("the explanation was cancelled")
            sample = hide(image, superpixels, np.append(False, ~row))
            odds.append(_log_odds(diagnoser.probabilities(sample), index))
            if progress:
                progress(done / len(shown))
        weights = np.append(0, _fitted_weights(shown, odds))
        return Explanation(manifest.classes[index], diagnoser.tier, diagnosis.region, superpixels, weights)


def _neighbourhood(samples: int, superpixels: int) -> NDArray[np.bool_]:
    """Which superpixels each sample shows. The first sample shows them all.

    In columns of a Hadamard matrix, every two superpixels are hidden together exactly as often as apart.
    That separates their effects in a few dozen samples, where random ones take hundreds. Columns whose
    number has an odd count of ones also keep the joint effect of any two off a third.
    """
    from scipy.linalg import hadamard

    columns = sorted(range(1, samples), key=lambda column: column.bit_count() % 2 == 0)[
        : max(samples // 2, superpixels)
    ]
    chosen = np.random.default_rng(0).permutation(columns)[:superpixels]
    return hadamard(samples)[:, chosen] > 0


def _log_odds(probabilities: list[float], index: int) -> float:
    """A probability near 1 barely moves when some of its evidence is hidden; its log-odds do."""
    others = math.fsum(probabilities[:index] + probabilities[index + 1 :])
    return math.log(max(probabilities[index], 1e-300)) - math.log(max(others, 1e-300))


def _fitted_weights(shown: NDArray[np.bool_], odds: list[float]) -> list[float]:
    from lime.lime_base import LimeBase

    # The cosine distance from the whole leaf and the kernel over it are those of `lime_image`.
    distances = 1 - np.sqrt(shown.mean(axis=1))
    lime = LimeBase(lambda distance: np.exp(-((distance / KERNEL_WIDTH) ** 2) / 2), random_state=0)
    _, weights, _, _ = lime.explain_instance_with_data(
        shown.astype(float), np.array(odds)[:, np.newaxis], distances, 0, shown.shape[1], "none"
    )
    return [weight for _, weight in sorted(weights)]
