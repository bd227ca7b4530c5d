"""Dense heads on frozen features: dense, batch norm, dropout, dense."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event
from typing import Annotated

import keras
import numpy as np
import tensorflow as tf
from joblib import Parallel, delayed
from msgspec import Meta, Struct
from numpy.typing import NDArray

from cottonscout_trainer.head_graph import (
    NORM_EPSILON,
    NORM_MOMENTUM,
    TRAINED,
    Activation,
    Optimiser,
    epoch_graph,
    predict,
)


class HeadSettings(Struct, frozen=True, forbid_unknown_fields=True):
    units: Annotated[int, Meta(ge=1, le=8192)] = 256
    learning_rate: Annotated[float, Meta(gt=0, le=10)] = 0.001
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.3
    weight_decay: Annotated[float, Meta(ge=0, le=10)] = 0.0
    activation: Activation = "relu"
    optimiser: Optimiser = "adamw"
    """`adamw` without weight decay is Adam. `sgd` has a momentum of 0.9."""
    focal_gamma: Annotated[float, Meta(ge=0, le=10)] = 0.0
    """0 is cross-entropy."""
    batch_size: Annotated[int, Meta(ge=2)] = 32
    epochs: Annotated[int, Meta(ge=1, le=10_000)] = 50
    patience: Annotated[int, Meta(ge=1)] = 10
    """Stop after this many epochs without a lower validation loss."""


@dataclass(frozen=True)
class Rows:
    features: NDArray[np.floating]
    allowed: NDArray[np.bool_]
    """Rows x classes: whether the label allows the class."""

    def accuracy(self, logits: NDArray) -> float:
        return float(self.allowed[np.arange(len(logits)), logits.argmax(1)].mean())


@dataclass(frozen=True)
class Head:
    """A trained head, as it was after the epoch with the least validation loss."""

    settings: HeadSettings
    weights: tuple[NDArray[np.float32], ...]
    mean: NDArray[np.float32]
    spread: NDArray[np.float32]
    val_logits: NDArray[np.float32]
    val_accuracy: float
    val_loss: float
    curves: dict[str, list[float]]

    @property
    def error(self) -> float:
        """The validation error. The loss only breaks ties, of which a small set has many."""
        tie_break = self.val_loss / (1 + self.val_loss) / (10 * len(self.val_logits))
        return 1 - self.val_accuracy + tie_break

    def logits(self, features: NDArray) -> NDArray[np.float32]:
        scaled = (features.astype(np.float32) - self.mean) / self.spread
        return predict(self.weights, scaled, self.settings.activation).numpy()

    def model(self, name: str = "head") -> keras.Model:
        """The same function from stock Keras layers, for export."""
        scaling = keras.layers.Normalization(mean=self.mean, variance=self.spread**2)
        layers = head_layers(self.settings, self.val_logits.shape[1])
        model = keras.Sequential([keras.Input(self.mean.shape), scaling, *layers], name=name)
        for variable, value in zip(
            model.trainable_weights + layers[1].weights[2:], self.weights, strict=True
        ):
            variable.assign(value)
        return model


def head_layers(settings: HeadSettings, classes: int) -> list[keras.Layer]:
    return [
        keras.layers.Dense(settings.units, settings.activation),
        keras.layers.BatchNormalization(momentum=NORM_MOMENTUM, epsilon=NORM_EPSILON),
        keras.layers.Dropout(settings.dropout),
        keras.layers.Dense(classes),
    ]


def train_heads(train: Rows, val: Rows, settings: Sequence[HeadSettings], seed: int = 0) -> list[Head]:
    """Train a head for each of `settings`, on all cores. Each depends on its settings and the seed alone."""
    features = train.features.astype(np.float32)
    mean, variance = features.mean(0), features.var(0)
    # Without the floor, a feature that is nearly silent in training could swamp the rest later.
    spread = np.sqrt(variance + 0.1 * variance.mean() + 1e-12)
    tensors = [
        (tf.constant((rows.features.astype(np.float32) - mean) / spread), tf.constant(rows.allowed))
        for rows in (train, val)
    ]
    abandoned = Event()

    def train_one(settings: HeadSettings) -> Head:
        rng = np.random.default_rng(seed)
        weights = _variables(_initial(len(mean), settings.units, train.allowed.shape[1], rng))
        moments = [_variables([tf.zeros_like(weight) for weight in weights[:TRAINED]]) for _ in range(2)]
        run_epoch = epoch_graph(settings.activation, settings.optimiser, settings.focal_gamma)
        rates = tf.constant([settings.learning_rate, settings.weight_decay, settings.dropout], tf.float32)
        # Whole batches only: batch norm learns nothing from a last batch of one row.
        size = min(settings.batch_size, len(features))
        steps = len(features) // size
        curves: dict[str, list[float]] = {"loss": [], "accuracy": [], "val_loss": [], "val_accuracy": []}
        for epoch in range(settings.epochs):
            batches = rng.permutation(len(features))[: steps * size].reshape(steps, size)
            clock = tf.constant([rng.integers(2**31), epoch * steps], tf.int64)
            measures, logits = run_epoch(weights, moments, *tensors, tf.constant(batches), rates, clock)
            for curve, value in zip(curves.values(), measures.numpy(), strict=True):
                curve.append(float(np.nan_to_num(value, nan=1e9, posinf=1e9)))
            best_epoch = int(np.argmin(curves["val_loss"]))
            if best_epoch == epoch:
                best = tuple(weight.numpy() for weight in weights)
                scores = curves["val_accuracy"][-1], curves["val_loss"][-1]
                head = Head(settings, best, mean, spread, logits.numpy(), *scores, curves)
            if epoch - best_epoch >= settings.patience or abandoned.is_set():
                break
        return head

    # When memory is short, the graph optimiser rewrites sums to use a scratch variable, whose one name
    # then clashes between threads that run the same graph.
    option = "disable_meta_optimizer"
    before = tf.config.optimizer.get_experimental_options().get(option, False)
    tf.config.optimizer.set_experimental_options({option: True})
    try:
        return Parallel(n_jobs=-1, prefer="threads")(delayed(train_one)(each) for each in settings)
    finally:
        abandoned.set()  # joblib cannot stop its threads on Ctrl-C.
        tf.config.optimizer.set_experimental_options({option: before})


def _initial(width: int, units: int, classes: int, rng: np.random.Generator) -> list[NDArray]:
    def glorot(*shape: int) -> NDArray:
        return (rng.random(shape, np.float32) * 2 - 1) * (6 / sum(shape)) ** 0.5

    zeros, ones = np.zeros(units, np.float32), np.ones(units, np.float32)
    # At full size, the random last layer outweighs what a few hundred rows can teach it.
    last = [0.1 * glorot(units, classes), np.zeros(classes, np.float32)]
    return [glorot(width, units), zeros, ones, zeros, *last, zeros, ones]


def _variables(values: Sequence[NDArray]) -> list[tf.Variable]:
    return [tf.Variable(value, shape=[None] * len(value.shape)) for value in values]
