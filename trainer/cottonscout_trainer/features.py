"""A frozen network's outputs, computed once for each picture and kept on disk."""

import hashlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tqdm import tqdm

from cottonscout.drafts import replacing

_BATCH = 16


class FeatureCache:
    """Keyed by the network's name and weights and by the picture's pixels, so a stale entry is never hit.

    The network has one input and one output, of any shape, and must not be trained afterwards.
    """

    def __init__(self, network: keras.Model, cache: Path) -> None:
        weights = fingerprint(*(weight.numpy() for weight in network.weights))
        self._folder = cache / f"{network.name}-{weights}"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._run = tf.function(
            lambda batch: network(batch, training=False),
            input_signature=[tf.TensorSpec((None, *network.input_shape[1:]))],
            autograph=False,
        )

    def features(self, pictures: Iterable[NDArray], total: int | None = None) -> NDArray[np.float16]:
        """One row a picture. Each is saved as it is made, so an interrupted call loses one batch."""
        rows = []
        stream = iter(tqdm(pictures, "Extracting features", total, unit="picture", leave=False, disable=None))
        while batch := list(islice(stream, _BATCH)):
            files = [self._folder / f"{fingerprint(picture)}.npy" for picture in batch]
            if new := {
                file: picture for file, picture in zip(files, batch, strict=True) if not file.exists()
            }:
                for file, row in zip(new, self.uncached(np.stack(list(new.values()))), strict=True):
                    with replacing(file) as draft:
                        np.save(draft, row.astype(np.float16))
            rows += [np.load(file) for file in files]
        return np.array(rows, np.float16)

    def uncached(self, pictures: NDArray) -> NDArray[np.float32]:
        """For one batch of pictures that will not be seen again."""
        return self._run(pictures.astype(np.float32)).numpy()


def fingerprint(*arrays: NDArray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]
