"""Class heads and prototypes, fitted on embeddings."""

from typing import NamedTuple

import cv2
import keras
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from cottonscout_trainer.calibration import fit_temperature

Floats = NDArray[np.float32]

_EPOCHS, _BATCH = 25, 128


class Head(NamedTuple):
    """The weights of a dense layer."""

    kernel: Floats
    bias: Floats

    def logits(self, embeddings: Floats) -> Floats:
        return embeddings @ self.kernel + self.bias


class Scaler(NamedTuple):
    """Brings every feature to a like range."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, embeddings: Floats) -> "Scaler":
        spread = embeddings.std(0)
        # The floor keeps a feature that hardly varies from being blown up into noise.
        return cls(embeddings.mean(0), spread + (0.3 * spread.mean() or 1))

    def __call__(self, embeddings: Floats) -> Floats:
        return (embeddings - self.centre) / self.spread


def fit_head(embeddings: Floats, targets: Floats, penalty: float, offsets: Floats | float = 0) -> Head:
    """Softmax regression to soft targets, on top of any `offsets`. Rare classes weigh more."""
    scaler = Scaler.of(embeddings)
    inputs = np.hstack([scaler(embeddings), np.ones((len(embeddings), 1))], dtype=np.float32)
    weights = targets @ np.maximum(targets.sum(0), 1) ** -0.5
    weights = (weights / weights.sum())[:, None]
    shape = (inputs.shape[1], targets.shape[1])

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        matrix = flat.reshape(shape)
        log_probabilities = log_softmax(inputs @ matrix.astype(np.float32) + offsets, axis=1)
        errors = (weights * (np.exp(log_probabilities) - targets)).astype(np.float32)
        value = -(weights * targets * log_probabilities).sum(dtype=float) + penalty / 2 * (flat @ flat)
        return value, (inputs.T @ errors + penalty * matrix).ravel()

    found = minimize(loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    matrix = found.x.reshape(shape).astype(np.float32)
    kernel = matrix[:-1] / scaler.spread[:, None]
    return Head(kernel, matrix[-1] - scaler.centre @ kernel)


def fit_two_layers(inputs: Floats, targets: Floats, units: int) -> tuple[Head, Head]:
    """A ReLU layer and the logits after it, under dropout. Rare classes weigh a little more."""
    weights = targets @ np.maximum(targets.sum(0), 1) ** -0.35
    hidden, logits = (
        keras.layers.Dense(units, "relu"),
        keras.layers.Dense(targets.shape[1], kernel_initializer="zeros"),
    )
    model = keras.Sequential([keras.Input(inputs.shape[1:]), keras.layers.Dropout(0.3), hidden, logits])
    steps = _EPOCHS * -(-len(inputs) // _BATCH)
    model.compile(
        keras.optimizers.AdamW(keras.optimizers.schedules.CosineDecay(1e-3, steps), weight_decay=0.05),
        keras.losses.CategoricalCrossentropy(from_logits=True),
    )
    model.fit(inputs, targets, _BATCH, _EPOCHS, sample_weight=weights / weights.mean(), verbose=0)
    return Head(*hidden.get_weights()), Head(*logits.get_weights())


def fit_binary_head(
    embeddings: Floats, flags: NDArray[np.bool_], penalty: float, start: Head | None = None
) -> Head:
    """One logit for `flags`. The penalty draws it towards `start`."""
    start = start or Head(np.zeros((embeddings.shape[1], 1), np.float32), np.zeros(1, np.float32))
    offsets = np.pad(start.logits(embeddings), [(0, 0), (1, 0)])
    change = fit_head(embeddings, np.stack([~flags, flags], 1).astype(np.float32), penalty, offsets)
    return Head(start.kernel + np.diff(change.kernel), start.bias + np.diff(change.bias))


def fit_leaf_probe(patches: Floats, leaves: Floats, penalty: float) -> Head:
    """Tells patches on the leaf from the rest. `leaves` has a row of outlines from 0 to 1, of any size."""
    cells = np.stack([cv2.resize(leaf, patches.shape[1:3], interpolation=cv2.INTER_AREA) for leaf in leaves])
    return fit_binary_head(patches.reshape(cells.size, -1), cells.ravel() > 0.5, penalty)


def earned_targets(
    embeddings: Floats,
    rows: NDArray[np.intp],
    allowed: NDArray[np.bool_],
    val: tuple[Floats, NDArray[np.bool_]],
    penalty: float,
) -> Floats:
    """A target for each photo, from embeddings of frames of the photos at `rows`.

    Left to choose among the classes that a partial label allows, a network grows sure of its own
    guess. So the label is shared out once, by a head that has seen only single-class labels and is
    calibrated on `val`: it is as sure as those photos warrant.
    """
    counts = allowed.sum(1, keepdims=True)
    targets = (allowed / np.maximum(counts, 1)).astype(np.float32)
    single = counts[rows, 0] == 1
    taught = allowed[rows[single]].any(0)
    # Where a label allows a class with no photo of its own, nothing can say which class it is.
    partial = (counts[:, 0] > 1) & ~allowed[:, ~taught].any(1)
    if not partial.any():
        return targets
    head = fit_head(embeddings[single], targets[rows[single]], penalty)
    val_embeddings, val_allowed = val
    val_single = val_allowed.sum(1) == 1
    temperature = fit_temperature(head.logits(val_embeddings[val_single]), val_allowed[val_single])
    logits = head.logits(embeddings) / temperature
    for row in np.flatnonzero(partial):
        targets[row] = softmax(np.where(allowed[row], logits[rows == row], -np.inf), axis=1).mean(0)
    return targets


def fit_prototypes(inputs: Floats, targets: Floats, count: int, seed: int) -> Floats:
    """`count` typical directions for each class, as columns. Only a single-class label vouches for one."""
    directions = normalize(inputs)
    prototypes = np.zeros((targets.shape[1], count, inputs.shape[1]), np.float32)
    for index, share in enumerate(targets.T):
        members = directions[share == share.max()]
        if len(members) > count:
            members = KMeans(count, n_init=1, random_state=seed).fit(members).cluster_centers_
        prototypes[index] = normalize(members)[np.arange(count) % len(members)]
    return prototypes.reshape(-1, inputs.shape[1]).T
