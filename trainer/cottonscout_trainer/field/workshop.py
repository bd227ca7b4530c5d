"""The steps that training from scratch and refitting the shipped model share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import keras
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from tqdm import tqdm

from cottonscout.photos import Pixels, read_photo
from cottonscout.preprocess import network_input
from cottonscout_trainer.field.frames import Frames, View, render_frames, turned
from cottonscout_trainer.field.heads import Floats, earned_targets, fit_head, fit_prototypes
from cottonscout_trainer.field.networks import PROTOTYPES
from cottonscout_trainer.field.scenes import Ground
from cottonscout_trainer.field.settings import Settings
from cottonscout_trainer.field.stock import Kind, Stock
from cottonscout_trainer.recipes import Job

_CHUNK = 2048
"""Frames held at a time."""


def predict(network: keras.Model, images: Pixels, batch: int, *names: str) -> list[Floats]:
    parts = []
    for start in range(0, len(images), batch):
        part = images[start : start + batch]
        # Whole batches only, since a compiling backend starts over for each new shape.
        outputs = network.predict_on_batch(np.pad(part, [(0, batch - len(part)), (0, 0), (0, 0), (0, 0)]))
        parts.append([np.asarray(outputs[name][: len(part)], np.float32) for name in names])
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def size_of(network: keras.Model) -> int:
    return int(network.input_shape[1])


@dataclass
class Workshop:
    job: Job
    settings: Settings
    stock: Stock
    scratch: Path
    ground: Ground = ()
    _val_images: dict[int, Pixels] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.ground = self.stock.bare_ground()

    def predict(self, network: keras.Model, images: Pixels, *names: str) -> list[Floats]:
        return predict(network, images, self.settings.careful.batch, *names)

    def predict_val(self, network: keras.Model, name: str) -> Floats:
        size = size_of(network)
        if size not in self._val_images:
            photos = (read_photo(sample.path, 2 * size) for sample in self.job.val.samples)
            self._val_images[size] = np.stack([network_input(photo, size) for photo in photos])
        return self.predict(network, self._val_images[size], name)[0]

    def render(
        self,
        rng: np.random.Generator,
        rows: NDArray[np.intp],
        painted: int,
        views: Sequence[View],
        slot: int = 0,
    ) -> Frames:
        """Frames of `rows`, the first `painted` of them with lesions added. They replace the slot's last."""
        flags, folder = np.arange(len(rows)) < painted, self.scratch / f"frames{slot}"
        return render_frames(self.stock, self.ground, rows, flags, views, folder, int(rng.integers(1 << 62)))

    def label_masks(self, network: keras.Model) -> None:
        """Model-label the masks that the data lack, averaging over each photo and its mirror image."""
        rows = np.flatnonzero(~self.stock.given.all(1))
        for chunk in _chunks(rows, "Labelling masks", 256):
            images = np.stack([network_input(self.stock.photos[row], size_of(network)) for row in chunk])
            (plain,) = self.predict(network, images, "mask")
            (mirrored,) = self.predict(network, images[:, :, ::-1], "mask")
            for row, probabilities in zip(
                chunk, (expit(plain) + expit(mirrored[:, :, ::-1])) / 2, strict=True
            ):
                self.stock.set_model_mask(row, probabilities)
        self.ground = self.stock.bare_ground()

    def embed(
        self, network: keras.Model, view: View, rows: NDArray[np.intp], extra: int
    ) -> tuple[NDArray[np.intp], Floats]:
        """Embeddings of a frame of each row and of `extra` more, with the row behind each."""
        rng = np.random.default_rng([self.job.seed, view.size])
        rows = np.concatenate([rows, self.stock.pick(rng, rows, extra)])
        parts = []
        for chunk in _chunks(rows, f"Embedding for {network.name}", _CHUNK):
            frames = self.render(rng, chunk, 0, [view]).images[0]
            images = np.stack([turned(frame, int(rng.integers(8))) for frame in frames])
            parts += self.predict(network, images, "embedding")
        return rows, np.concatenate(parts)

    def labelled_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.stock.allowed.any(1))

    def earn_targets(self, network: keras.Model, rows: NDArray[np.intp], embeddings: Floats) -> Floats:
        val = self.predict_val(network, "embedding"), self.job.val.allowed()
        # A drawn leaf is no evidence of what a real one has.
        real = self.stock.kinds[rows] == Kind.CROP
        return earned_targets(
            embeddings[real], rows[real], self.stock.allowed, val, self.settings.head_penalty
        )

    def fit_classes(self, network: keras.Model, embeddings: Floats, targets: Floats) -> None:
        head = fit_head(embeddings, targets, self.settings.head_penalty)
        network.get_layer("logits").set_weights([head.kernel, head.bias])

    def fit_familiarity(self, network: keras.Model, embeddings: Floats, targets: Floats) -> None:
        centre, prototypes = fit_prototypes(embeddings, targets, PROTOTYPES, self.job.seed)
        network.get_layer("centre").set_weights([centre, np.ones_like(centre)])
        network.get_layer("prototypes").set_weights([prototypes])


def _chunks(rows: NDArray[np.intp], title: str, length: int) -> Iterator[NDArray[np.intp]]:
    with tqdm(desc=title, total=len(rows), unit="frame", leave=False) as bar:
        for start in range(0, len(rows), length):
            yield rows[start : start + length]
            bar.update(min(length, len(rows) - start))
