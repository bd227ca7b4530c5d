"""DINOv2-small, a vision transformer, in layers that both converters accept."""

from collections.abc import Sequence
from typing import Any

import cv2
import keras
import numpy as np
from keras import layers, ops

from cottonscout_trainer.networks.hub import Tensors, hub_weights

REPOSITORY = "facebook/dinov2-small"
WIDTH, DEPTH, HEADS, PATCH = 384, 12, 6, 14
_MEAN = 255 * np.array([0.485, 0.456, 0.406])
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225])


@keras.saving.register_keras_serializable("cottonscout")
class Tokens(layers.Layer):
    """Lays a grid of patches out in a row after the class token, and adds their positions."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.positions = self.add_weight((1, 1 + shape[1] * shape[2], shape[3]), name="positions")

    def call(self, grid: Any) -> Any:
        row = ops.reshape(grid, (-1, grid.shape[1] * grid.shape[2], grid.shape[3]))
        # The class token is constant, so it is stored in the first position.
        return ops.pad(row, ((0, 0), (1, 0), (0, 0))) + self.positions


@keras.saving.register_keras_serializable("cottonscout")
class Norm(layers.LayerNormalization):
    """The stock layer's result, in seven passes over the tokens where its converted graph makes ten."""

    def call(self, tokens: Any) -> Any:
        tokens = ops.cast(tokens, "float32")
        centred = tokens - ops.mean(tokens, -1, keepdims=True)
        unit = centred * ops.rsqrt(ops.mean(ops.square(centred), -1, keepdims=True) + self.epsilon)
        return ops.cast(unit * self.gamma + self.beta, self.compute_dtype)


@keras.saving.register_keras_serializable("cottonscout")
class Block(layers.Layer):
    """A pre-norm encoder block whose two branches each have a learned gain."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.norm1 = Norm(epsilon=1e-6, name="norm1")
        self.query = layers.Dense(WIDTH, name="query")
        self.key = layers.Dense(WIDTH, name="key")
        self.value = layers.Dense(WIDTH, name="value")
        self.merge = layers.Dense(WIDTH, name="merge")
        self.norm2 = Norm(epsilon=1e-6, name="norm2")
        self.widen = layers.Dense(4 * WIDTH, name="widen")
        self.narrow = layers.Dense(WIDTH, name="narrow")
        for layer in (self.norm1, self.query, self.key, self.value, self.merge, self.norm2, self.widen):
            layer.build(shape)
        self.narrow.build((*shape[:-1], 4 * WIDTH))
        self.gain1 = self.add_weight((WIDTH,), "ones", name="gain1")
        self.gain2 = self.add_weight((WIDTH,), "ones", name="gain2")

    def call(self, tokens: Any) -> Any:
        tokens = tokens + self.gain1 * self.merge(self._attend(self.norm1(tokens)))
        # Core ML cannot convert the exact GELU.
        hidden = ops.gelu(self.widen(self.norm2(tokens)), approximate=True)
        return tokens + self.gain2 * self.narrow(hidden)

    def _attend(self, tokens: Any) -> Any:
        count, depth = tokens.shape[1], WIDTH // HEADS
        query = ops.reshape(self.query(tokens) * depth**-0.5, (-1, count, HEADS, depth))
        key = ops.reshape(self.key(tokens), (-1, count, HEADS, depth))
        value = ops.reshape(self.value(tokens), (-1, count, HEADS, depth))
        scores = ops.matmul(ops.transpose(query, (0, 2, 1, 3)), ops.transpose(key, (0, 2, 3, 1)))
        mixed = ops.matmul(ops.softmax(scores), ops.transpose(value, (0, 2, 1, 3)))
        return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, count, WIDTH))


def dinov2_small(size: int = 224, pretrained: bool = True, depths: Sequence[int] = ()) -> keras.Model:
    """RGB of 0 to 255 -> `token` (the class token) and `patches` (a grid). It is frozen.

    `patches` joins the features after each of `depths` blocks, and the network ends at the last of them.
    """
    depths = depths or (DEPTH,)
    image = keras.Input((size, size, 3))
    scaled = layers.Rescaling((1 / _DEVIATION).tolist(), (-_MEAN / _DEVIATION).tolist())(image)
    grid = layers.Conv2D(WIDTH, PATCH, strides=PATCH, name="patches")(scaled)
    tokens, tapped = Tokens(name="tokens")(grid), []
    for depth in range(1, depths[-1] + 1):
        tokens = Block(name=f"block{depth - 1}")(tokens)
        if depth in depths:
            tapped.append(Norm(epsilon=1e-6, name=f"norm{depth}")(tokens))
    joined = layers.Concatenate()(tapped) if len(tapped) > 1 else tapped[0]
    patches = layers.Reshape((*grid.shape[1:3], -1))(joined[:, 1:])
    # XNNPACK runs a slice only if it keeps every axis.
    token = layers.Flatten()(tapped[-1][:, :1])
    model = keras.Model(image, {"token": token, "patches": patches}, name="dinov2")
    model.trainable = False
    if pretrained:
        _fill(model, hub_weights(REPOSITORY), size // PATCH, depths)
    return model


def _fill(model: keras.Model, tensors: Tensors, cells: int, depths: Sequence[int]) -> None:
    def fill(layer: layers.Layer, name: str, axes: tuple[int, ...] | None = None) -> None:
        layer.set_weights([tensors[f"{name}.weight"].transpose(axes), tensors[f"{name}.bias"]])

    fill(model.get_layer("patches"), "embeddings.patch_embeddings.projection", (2, 3, 1, 0))
    for depth in depths:
        # The norm that comes next in the original tames the few channels that grow huge.
        fill(
            model.get_layer(f"norm{depth}"), f"encoder.layer.{depth}.norm1" if depth < DEPTH else "layernorm"
        )
    positions = tensors["embeddings.position_embeddings"][0]
    side = round((len(positions) - 1) ** 0.5)
    planes = positions[1:].T.reshape(WIDTH, side, side)
    grid = np.stack(
        [cv2.resize(plane, (cells, cells), interpolation=cv2.INTER_CUBIC) for plane in planes], -1
    )
    first = positions[:1] + tensors["embeddings.cls_token"][0]
    model.get_layer("tokens").set_weights([np.concatenate([first, grid.reshape(-1, WIDTH)])[None]])
    for index in range(depths[-1]):
        block, name = model.get_layer(f"block{index}"), f"encoder.layer.{index}"
        for part in ("query", "key", "value"):
            fill(getattr(block, part), f"{name}.attention.attention.{part}")
        fill(block.merge, f"{name}.attention.output.dense")
        fill(block.norm1, f"{name}.norm1")
        fill(block.norm2, f"{name}.norm2")
        fill(block.widen, f"{name}.mlp.fc1")
        fill(block.narrow, f"{name}.mlp.fc2")
        block.gain1.assign(tensors[f"{name}.layer_scale1.lambda1"])
        block.gain2.assign(tensors[f"{name}.layer_scale2.lambda1"])
