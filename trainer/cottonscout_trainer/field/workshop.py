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
from cottonscout_trainer.field.frames import MASK_FULL, Frames, View, render_frames
from cottonscout_trainer.field.heads import (
    Floats,
    Scaler,
    earned_targets,
    fit_leaf_probe,
    fit_prototypes,
    fit_two_layers,
)
from cottonscout_trainer.field.inference import Embedder, predict, size_of
from cottonscout_trainer.field.networks import HIDDEN_UNITS, PROTOTYPES
from cottonscout_trainer.field.scenes import Ground
from cottonscout_trainer.field.settings import Settings
from cottonscout_trainer.field.stock import Kind, Stock
from cottonscout_trainer.recipes import Job

_CHUNK = 512
"""Frames held at a time."""
_PROBE_FRAMES = 256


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

    @property
    def classes(self) -> int:
        return len(self.job.train.classes)

    def predict(self, network: keras.Model, images: Pixels, name: str) -> Floats:
        return predict(network, images, self.settings.fast.batch, name)[0]

    def embedder(self, network: keras.Model) -> Embedder:
        return Embedder(network, self.settings.fast.batch, self.scratch)

    def val_images(self, network: keras.Model) -> Pixels:
        size = size_of(network)
        if size not in self._val_images:
            photos = (read_photo(sample.path, 2 * size) for sample in self.job.val.samples)
            self._val_images[size] = np.stack([network_input(photo, size) for photo in photos])
        return self._val_images[size]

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

    def label_leaves(self, network: keras.Model) -> None:
        """Model-label the outlines that the data lack, averaging over each photo and its mirror image."""
        for chunk in _chunks(np.flatnonzero(~self.stock.given[:, 0]), "Outlining leaves", 256):
            images = np.stack([network_input(self.stock.photos[row], size_of(network)) for row in chunk])
            plain = expit(self.predict(network, images, "mask")[..., 0])
            mirrored = expit(self.predict(network, images[:, :, ::-1], "mask")[..., 0])
            for row, probabilities in zip(chunk, (plain + mirrored[:, :, ::-1]) / 2, strict=True):
                self.stock.set_model_leaf(row, probabilities)
        self.ground = self.stock.bare_ground()

    def fit_leaf_probe(self, network: keras.Model, view: View) -> None:
        rng = np.random.default_rng(self.job.seed)
        leaves = self.stock.rows(Kind.CROP, Kind.OTHER_LEAF)
        frames = self.render(rng, self.stock.pick(rng, leaves, min(_PROBE_FRAMES, len(leaves))), 0, [view])
        patches = self.predict(network, frames.images[0], "patches")
        outlines = np.divide(frames.masks[..., 0], MASK_FULL, dtype=np.float32)
        network.get_layer("leaf_probe").set_weights(
            fit_leaf_probe(patches, outlines, self.settings.head_penalty)
        )

    def embed(
        self, embedder: Embedder, view: View, rows: NDArray[np.intp], extra: int
    ) -> tuple[NDArray[np.intp], Floats]:
        """Embeddings of a frame of each row and of `extra` more, with the row behind each."""
        rng = np.random.default_rng([self.job.seed, view.size])
        rows = np.concatenate([rows, self.stock.pick(rng, rows, extra)])
        parts = []
        for chunk in _chunks(rows, f"Embedding for {embedder.network.name}", _CHUNK):
            parts.append(embedder(self.render(rng, chunk, 0, [view]).images[0]))
        return rows, np.concatenate(parts)

    def labelled_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.stock.allowed.any(1))

    def earn_targets(self, embedder: Embedder, rows: NDArray[np.intp], embeddings: Floats) -> Floats:
        val = embedder(self.val_images(embedder.network)), self.job.val.allowed()
        # A drawn leaf is no evidence of what a real one has.
        real = self.stock.kinds[rows] == Kind.CROP
        return earned_targets(
            embeddings[real], rows[real], self.stock.allowed, val, self.settings.head_penalty
        )

    def fit_careful_classes(self, network: keras.Model, embeddings: Floats, targets: Floats) -> None:
        scaler = Scaler.of(embeddings)
        inputs = scaler(embeddings)
        hidden, logits = fit_two_layers(inputs, targets, HIDDEN_UNITS)
        network.get_layer("centre").set_weights([scaler.centre, scaler.spread**2])
        network.get_layer("hidden").set_weights(hidden)
        network.get_layer("logits").set_weights(logits)
        network.get_layer("prototypes").set_weights(
            [fit_prototypes(inputs, targets, PROTOTYPES, self.job.seed)]
        )


def _chunks(rows: NDArray[np.intp], title: str, length: int) -> Iterator[NDArray[np.intp]]:
    with tqdm(desc=title, total=len(rows), unit="frame", leave=False, disable=None) as bar:
        for start in range(0, len(rows), length):
            yield rows[start : start + length]
            bar.update(min(length, len(rows) - start))
