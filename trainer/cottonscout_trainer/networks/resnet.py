"""ResNet-18 and ResNet-50 without their classifiers, filled from timm's checkpoints."""

from typing import Any, Literal

import keras
import numpy as np
from keras import layers

from cottonscout_trainer.networks.hub import hub_weights
from cottonscout_trainer.networks.timm_layers import fill_layer

Depth = Literal[18, 50]

_MEAN = 255 * np.array([0.485, 0.456, 0.406])
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225])
_BLOCKS = {18: (2, 2, 2, 2), 50: (3, 4, 6, 3)}
# Gives a mask of 0 to 1 about the spread of a normalised colour.
_MASK_GAIN = 4.0


def resnet(depth: Depth, size: int = 224, mask_channels: int = 0, pretrained: bool = True) -> keras.Model:
    """RGB of 0 to 255, then any mask channels of 0 to 1 -> the maps of the four stages.

    The first layer's weights for the mask start at zero, so the widened network begins as the
    published one. Batch norms are frozen: a few photos a step would only spoil their statistics.
    """
    tensors = hub_weights(f"timm/resnet{depth}.a1_in1k") if pretrained else None
    if tensors:
        tensors["conv1.weight"] = np.pad(
            tensors["conv1.weight"], ((0, 0), (0, mask_channels), (0, 0), (0, 0))
        )

    def unit(x: Any, conv_name: str, norm_name: str, width: int, kernel: int, stride: int = 1) -> Any:
        # The original pads both sides alike, which Keras's `same` does not at stride 2.
        if stride > 1 and kernel > 1:
            x = layers.ZeroPadding2D(kernel // 2)(x)
        padding = "valid" if stride > 1 else "same"
        conv = layers.Conv2D(width, kernel, stride, padding, use_bias=False, name=conv_name.replace(".", "_"))
        norm = layers.BatchNormalization(epsilon=1e-5, trainable=False, name=norm_name.replace(".", "_"))
        x = norm(conv(x))
        if tensors:
            fill_layer(conv, tensors, conv_name)
            fill_layer(norm, tensors, norm_name)
        return x

    def block(x: Any, name: str, width: int, stride: int) -> Any:
        shapes = [(width, 3, stride), (width, 3, 1)]
        if depth == 50:
            shapes = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
        branch = x
        for number, shape in enumerate(shapes, 1):
            branch = layers.ReLU()(branch) if number > 1 else branch
            branch = unit(branch, f"{name}.conv{number}", f"{name}.bn{number}", *shape)
        if branch.shape != x.shape:
            x = unit(x, f"{name}.downsample.0", f"{name}.downsample.1", branch.shape[-1], 1, stride)
        return layers.ReLU()(x + branch)

    joined = keras.Input((size, size, 3 + mask_channels))
    scale = [*(1 / _DEVIATION).tolist(), *[_MASK_GAIN] * mask_channels]
    offset = [*(-_MEAN / _DEVIATION).tolist(), *[0.0] * mask_channels]
    x = layers.ReLU()(unit(layers.Rescaling(scale, offset)(joined), "conv1", "bn1", 64, 7, 2))
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
    stages = []
    for stage, count in enumerate(_BLOCKS[depth]):
        for index in range(count):
            x = block(x, f"layer{stage + 1}.{index}", 64 << stage, 2 if stage and not index else 1)
        stages.append(x)
    return keras.Model(joined, stages, name="resnet")
