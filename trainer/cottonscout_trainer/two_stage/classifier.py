"""The second stage: a ResNet that sees the photo and its mask, tuned once and then frozen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import cv2
import keras
import msgspec
import numpy as np
from keras import layers
from msgspec import Meta, Struct
from numpy.typing import NDArray
from scipy.special import expit

from cottonscout.photos import Pixels
from cottonscout_trainer.augment import Augmentation, augment_with_mask
from cottonscout_trainer.checkpoint import Curves
from cottonscout_trainer.data.samples import Dataset
from cottonscout_trainer.features import FeatureCache, fingerprint
from cottonscout_trainer.heads import Rows
from cottonscout_trainer.losses import class_loss
from cottonscout_trainer.networks.resnet import Depth, resnet
from cottonscout_trainer.two_stage.epochs import Batch, Schedule, train_epochs
from cottonscout_trainer.two_stage.preparation import INPUT_SIZE, NETWORK_SIZE, prepared, read_input, resized

# The temporary head starts from nothing at the network's small learning rate; this lets it keep up.
_HEAD_GAIN = 100.0


class ClassifierSettings(Struct, frozen=True, forbid_unknown_fields=True):
    depth: Depth = 18
    use_mask: bool = True
    pooled_stages: Annotated[int, Meta(ge=1, le=4)] = 2
    """The last stage is specialised in ImageNet's objects; the one before it keeps more of texture."""
    schedule: Schedule = Schedule(epochs=3, learning_rate=0.00003)
    copies: Annotated[int, Meta(ge=0, le=20)] = 2
    """Augmented views of each training photo that the heads learn from, beside the photo."""


@dataclass(frozen=True)
class Segmented:
    """Photos with the segmenter's logits. The photos stay on disk, so a large set fits in memory."""

    dataset: Dataset
    logits: NDArray[np.float16]

    @classmethod
    def by(cls, segmenter: FeatureCache, dataset: Dataset) -> "Segmented":
        photos = (read_input(sample.path) for sample in dataset.samples)
        return cls(dataset, segmenter.features(photos, len(dataset.samples)))

    def view(self, index: int, limits: Augmentation, rng: np.random.Generator) -> Pixels:
        """The photo's three channels and its mask's two, all of 0 to 255, moved together."""
        photo = read_input(self.dataset.samples[index].path)
        mask = cv2.resize(255 * expit(self.logits[index].astype(np.float32)), photo.shape[:2])
        return np.dstack(augment_with_mask(photo, mask.round().astype(np.uint8), limits, rng))


def build_classifier(settings: ClassifierSettings, blur: float) -> keras.Model:
    """A `Segmented.view` -> pooled features."""
    view = keras.Input((INPUT_SIZE, INPUT_SIZE, 5))
    joined = prepared(view[..., :3], NETWORK_SIZE, blur)
    if settings.use_mask:
        mask = resized(view[..., 3:], NETWORK_SIZE)
        joined = layers.Concatenate()([joined, layers.Rescaling(1 / 255)(mask)])
    stages = resnet(settings.depth, NETWORK_SIZE, joined.shape[-1] - 3)(joined)
    pooled = [layers.GlobalAveragePooling2D()(stage) for stage in stages[-settings.pooled_stages :]]
    return keras.Model(view, layers.Concatenate()(pooled), name="classifier")


def view_in_graph(photo: Any, mask_logits: Any) -> Any:
    """What `Segmented.view` gives without augmentation, as layers."""
    mask = resized(layers.Activation("sigmoid")(mask_logits), INPUT_SIZE)
    return layers.Concatenate()([photo, layers.Rescaling(255.0)(mask)])


def tune_classifier(
    classifier: keras.Model, train: Segmented, schedule: Schedule, limits: Augmentation, seed: int, work: Path
) -> Curves:
    """Train it under a linear head that is then thrown away."""
    allowed = train.dataset.allowed()
    features = layers.Rescaling(_HEAD_GAIN)(classifier.output)
    logits = layers.Dense(allowed.shape[1], kernel_initializer="zeros")(features)

    def batch_of(rows: Sequence[int], rng: np.random.Generator) -> Batch:
        views = [train.view(row, limits, rng) for row in rows]
        return np.array(views, np.float32), allowed[rows].astype(np.float32)

    terms = np.frombuffer(msgspec.json.encode([schedule, limits, seed]), np.uint8)
    key = fingerprint(terms, train.logits, allowed, *classifier.get_weights())
    model = keras.Model(classifier.input, logits, name="resnet")
    rows = np.arange(len(allowed))
    return train_epochs(model, class_loss, batch_of, rows, schedule, seed, work / f"resnet-{key}")


def feature_rows(
    classifier: FeatureCache, photos: Segmented, limits: Augmentation, copies: int = 0, seed: int = 0
) -> Rows:
    """A row for each photo, followed by one for each of its augmented copies."""

    def views() -> Iterator[Pixels]:
        rng = np.random.default_rng(seed)
        for index in range(len(photos.logits)):
            for each in (Augmentation(), *[limits] * copies):
                yield photos.view(index, each, rng)

    allowed = photos.dataset.allowed().repeat(1 + copies, 0)
    return Rows(classifier.features(views(), len(allowed)), allowed)
