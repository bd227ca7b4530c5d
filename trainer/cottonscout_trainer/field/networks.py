"""The two tiers' networks, with every output that training needs."""

from collections.abc import Callable
from typing import Any

import keras
from keras import layers, ops

from cottonscout.manifest import TierName
from cottonscout_trainer.networks.decoder import decode_mask, fine_features
from cottonscout_trainer.networks.dinov2 import dinov2_small
from cottonscout_trainer.networks.mobilenet_v4 import mobilenet_v4_small

SIZES: dict[TierName, int] = {"fast": 160, "careful": 224}
DEPTHS = (6, 11)
"""Half-way features keep the colour and texture that later ones drop. The twelfth block adds nothing."""
HIDDEN_UNITS = 512
PROTOTYPES = 64
"""A class is remembered by this many typical embeddings."""

CLASS_LAYERS = ("hidden", "logits", "centre", "prototypes")
"""The layers that know the classes. The rest carries over to other classes."""


def fast_network(classes: int, pretrained: bool) -> keras.Model:
    backbone = mobilenet_v4_small(SIZES["fast"], pretrained)
    *features, widened = backbone.output
    embedding = layers.GlobalAveragePooling2D()(widened)
    outputs = _heads(embedding, embedding, classes) | {"mask": decode_mask(features, (16, 24, 32, 48))}
    return keras.Model(backbone.input, outputs, name="fast")


def careful_network(classes: int, pretrained: bool) -> keras.Model:
    backbone = dinov2_small(SIZES["careful"], pretrained, DEPTHS)
    patches = backbone.output["patches"]
    embedding = layers.Concatenate()([backbone.output["token"], *_over_the_leaf(patches)])
    standard = layers.BatchNormalization(
        center=False, scale=False, epsilon=0, trainable=False, name="centre"
    )(embedding)
    hidden = layers.Dense(HIDDEN_UNITS, "relu", name="hidden")(standard)
    outputs = _heads(embedding, hidden, classes) | {
        "mask": decode_mask([*fine_features(backbone.input), patches], (32, 48, 96)),
        "patches": patches,
        "familiarity": _familiarity(standard, classes),
    }
    return keras.Model(backbone.input, outputs, name="careful")


NETWORKS: dict[TierName, Callable[..., keras.Model]] = {"fast": fast_network, "careful": careful_network}


def _heads(embedding: Any, class_features: Any, classes: int) -> dict[str, Any]:
    def linear(width: int, name: str, features: Any = embedding) -> Any:
        return layers.Dense(width, kernel_initializer="zeros", name=name)(features)

    return {
        "embedding": embedding,
        "logits": linear(classes, "logits", class_features),
        "presence": linear(1, "presence"),
        # A bundle for another crop refuses by this one, when it was given nothing to refuse.
        "any_leaf": linear(1, "any_leaf"),
    }


def _over_the_leaf(patches: Any) -> tuple[Any, Any]:
    """Each feature's mean and spread over the leaf. A few spots hardly move a mean, but they widen a spread.

    Until `leaf_probe` is fitted, every patch counts the same.
    """
    rows = layers.Reshape((-1, patches.shape[-1]))(patches)
    on_leaf = layers.Dense(1, "sigmoid", kernel_initializer="zeros", name="leaf_probe")(rows)
    weights = layers.Reshape((1, -1))(on_leaf) + 0.02
    weights = weights / ops.sum(weights, -1, keepdims=True)
    mean = ops.matmul(weights, rows)
    spread = ops.sqrt(ops.matmul(weights, ops.square(rows - mean)))
    return layers.Flatten()(mean), layers.Flatten()(spread)


def _familiarity(standard: Any, classes: int) -> Any:
    """For each class, the cosine between the embedding and the nearest of its prototypes."""
    direction = layers.UnitNormalization()(standard)
    cosines = layers.Dense(classes * PROTOTYPES, use_bias=False, trainable=False, name="prototypes")(
        direction
    )
    return ops.max(layers.Reshape((classes, PROTOTYPES))(cosines), axis=-1)


def only_outputs(network: keras.Model, *names: str) -> keras.Model:
    """A view of the network that shares its weights, with those of the named outputs that it has."""
    outputs = {name: network.output[name] for name in names if name in network.output}
    return keras.Model(network.input, outputs, name=network.name)
