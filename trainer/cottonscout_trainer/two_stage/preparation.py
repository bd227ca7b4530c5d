"""The paper's preprocessing, as layers, so that it travels inside the exported graph."""

from pathlib import Path
from typing import Any

import cv2
import keras
import numpy as np
from keras import layers, ops

from cottonscout.photos import Pixels, read_photo
from cottonscout.preprocess import network_input

INPUT_SIZE = 256
"""What the graph takes. Only the segmenter's fine features see all of it."""
NETWORK_SIZE = 224
"""What the transformer and the ResNet were trained at."""
_KERNEL = 5


def read_input(path: Path) -> Pixels:
    return network_input(read_photo(path, 2 * INPUT_SIZE), INPUT_SIZE)


def resized(image: Any, size: int) -> Any:
    # Not `layers.Resizing`: unless told otherwise, it puts every layer after it into training mode.
    return image if image.shape[1] == size else ops.image.resize(image, (size, size))


def prepared(photo: Any, size: int, blur: float) -> Any:
    """Resize, stretch each photo's levels to fill 0 to 255, and blur with a sigma of `blur` pixels."""
    photo = MinMax()(resized(photo, size))
    return Blur(blur)(photo) if blur else photo


@keras.saving.register_keras_serializable("cottonscout")
class MinMax(layers.Layer):
    """One stretch for all three colours, or a yellowed leaf would be turned green again."""

    def call(self, photo: Any) -> Any:
        low, high = ops.min(photo, (1, 2, 3), keepdims=True), ops.max(photo, (1, 2, 3), keepdims=True)
        return (photo - low) * (255 / ops.maximum(high - low, 1.0))


@keras.saving.register_keras_serializable("cottonscout")
class Blur(layers.Layer):
    def __init__(self, sigma: float, **options: Any) -> None:
        super().__init__(**options)
        self.sigma = sigma

    def build(self, shape: tuple[int, ...]) -> None:
        line = np.asarray(cv2.getGaussianKernel(_KERNEL, self.sigma))
        kernel = np.tile((line @ line.T)[:, :, None, None], (1, 1, shape[-1], 1))
        # As a weight, it is part of the key under which features are cached.
        self.kernel = self.add_weight(
            kernel.shape,
            keras.initializers.Constant(kernel.astype(np.float32)),
            trainable=False,
            name="kernel",
        )

    def call(self, photo: Any) -> Any:
        margin = (_KERNEL // 2, _KERNEL // 2)
        return ops.depthwise_conv(ops.pad(photo, ((0, 0), margin, margin, (0, 0)), "reflect"), self.kernel)
