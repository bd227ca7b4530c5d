"""LIME: hide parts of the leaf, watch the answer move, and fit a linear model to that."""

import threading
from collections.abc import Callable
from importlib.util import find_spec

import cv2
import numpy as np

from cottonscout.engine import Diagnoser
from cottonscout.errors import CottonscoutError, MissingExtraError
from cottonscout.explain.explanation import Explanation
from cottonscout.explain.superpixels import GRID, hide, leaf_superpixels
from cottonscout.photos import Pixels
from cottonscout.preprocess import network_input

SAMPLES = {"fast": 400, "careful": 40}


class CancelledError(CottonscoutError):
    """The explanation was no longer wanted."""


class Explainer:
    """Explains one tier's answers. The same frame and class always give the same explanation."""

    def __init__(self, diagnoser: Diagnoser) -> None:
        if find_spec("lime") is None:
            raise MissingExtraError("Explaining a diagnosis", "explain")
        self._diagnoser = diagnoser

    def explain(
        self,
        frame: Pixels,
        class_name: str | None = None,
        progress: Callable[[float], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Explanation:
        from lime.lime_base import LimeBase

        diagnoser = self._diagnoser
        manifest = diagnoser.bundle.manifest
        diagnosis = diagnoser.diagnose(frame)
        index = manifest.class_names.index(class_name or diagnosis.likeliest)
        size = diagnoser.spec.input_size
        image = network_input(frame, size, diagnosis.region)
        grid = leaf_superpixels(image, np.ones((GRID, GRID), bool), 16)
        grid = np.asarray(cv2.resize(grid, (size, size), interpolation=cv2.INTER_NEAREST), np.uint8)
        kept = np.random.default_rng(0).random((SAMPLES[diagnoser.tier], int(grid.max()) + 1)) < 0.5
        kept[0] = kept[:, 0] = True
        odds = []
        for done, row in enumerate(kept, 1):
            if cancel and cancel.is_set():
                raise CancelledError("the explanation was cancelled")
            odds.append([np.log(diagnoser.probabilities(hide(image, grid, ~row))[index] + 1e-12)])
            if progress:
                progress(done / len(kept))
        _, fitted, _, _ = LimeBase(np.ones_like).explain_instance_with_data(
            kept, np.array(odds), np.zeros(len(kept)), 0, kept.shape[1], "none"
        )
        weights = np.array([weight for _, weight in sorted(fitted)])
        return Explanation(manifest.classes[index], diagnoser.tier, diagnosis.region, grid, weights)
