"""The images that a converted file is tried on, with the float model's answers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from time import perf_counter

import keras
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from cottonscout.backends import Network
from cottonscout.backends.reference import check_images
from cottonscout.drawn import LOOKS, draw_leaf
from cottonscout.photos import Pixels, read_photo
from cottonscout.preprocess import network_input
from cottonscout_converters.fidelity import Fidelity, compare

MAX_CALIBRATION_PHOTOS = 200
MAX_CHECK_PHOTOS = 1000
STAND_IN_LEAVES = 12
BATCH = 8


@dataclass(frozen=True)
class Photos:
    """Where there are more than is worth reading, a seeded sample is taken."""

    calibration: Sequence[Path] = ()
    """Training photos, which set the ranges of `int8`."""
    check: Sequence[Path] = ()
    """Validation photos. With none, files are compared with the float model on drawn leaves."""
    allowed: NDArray[np.bool_] | None = None
    """`check` x classes: whether the label allows the class."""
    negatives: Sequence[Path] = ()
    """Validation photos of anything but the crop, to show that leaf presence survives."""


class Exam:
    def __init__(self, model: keras.Model, photos: Photos) -> None:
        self.model, self.photos = model, photos
        self.size: int = model.input_shape[1]
        stored = check_images(self.size)
        rows = _sample(len(photos.check), MAX_CHECK_PHOTOS)
        labelled = self._read([photos.check[row] for row in rows])
        others = self._read_sample(photos.negatives, MAX_CHECK_PHOTOS // 10)
        self._images = np.array([*stored, *(labelled or self._stand_ins()), *others])

        batches = range(0, len(self._images), BATCH)
        answers = [
            model.predict_on_batch(self._images[start : start + BATCH].astype(np.float32))
            for start in tqdm(batches, "Scoring the float model", leave=False, disable=None)
        ]
        self._original = {name: np.concatenate([part[name] for part in answers]) for name in answers[0]}
        logits = self._original["logits"]
        self._allowed = np.zeros(logits.shape, bool)
        if photos.allowed is not None:
            self._allowed[len(stored) : len(stored) + len(rows)] = photos.allowed[rows]
        self.reference_logits = tuple(map(tuple, logits[: len(stored)].astype(float).round(4).tolist()))

    @cached_property
    def calibration_images(self) -> list[Pixels]:
        return self._read_sample(self.photos.calibration, MAX_CALIBRATION_PHOTOS)

    def sit(self, network: Network, precision: str) -> tuple[Fidelity, float]:
        """How faithful the network is, and its median milliseconds an image."""
        answers, seconds = [], []
        for image in tqdm(self._images, f"Scoring {precision}", leave=False, disable=None):
            start = perf_counter()
            answers.append(network.run(image))
            seconds.append(perf_counter() - start)
        converted = {name: np.stack([answer[name] for answer in answers]) for name in self._original}
        fidelity = compare(converted, self._original, self._allowed, len(self.reference_logits), precision)
        return fidelity, 1e3 * float(np.median(seconds))

    def _read_sample(self, paths: Sequence[Path], most: int) -> list[Pixels]:
        return self._read([paths[row] for row in _sample(len(paths), most)])

    def _read(self, paths: Sequence[Path]) -> list[Pixels]:
        with ThreadPoolExecutor() as pool:
            return list(
                pool.map(lambda path: network_input(read_photo(path, 2 * self.size), self.size), paths)
            )

    def _stand_ins(self) -> list[Pixels]:
        return [
            draw_leaf(100 + index, LOOKS[index % len(LOOKS)], self.size, self.size).photo
            for index in range(STAND_IN_LEAVES)
        ]


def _sample(count: int, most: int) -> NDArray[np.intp]:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
