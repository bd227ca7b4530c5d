"""MobileNetV4-small without its classifier, filled from timm's checkpoint.

At stride 2, timm pads the top and left of an even-sized input where Keras pads the bottom and
right. Turning every kernel by 180 degrees gives the original network on the turned image, with no
padding operators to run. A leaf has no upright, so nothing is lost.
"""

from typing import Any

import keras
import numpy as np
from keras import layers

from cottonscout_trainer.networks.hub import Tensors, hub_weights

REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)
# One offset and scale for all colours is quicker in int8; the first layer makes up the difference.
_GREY, _SPREAD = 114.0, 58.0

# The kernels before and after widening (0 for none), and the widened channels, of each bottleneck.
_STAGES = {
    2: (96, [(5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384)]),
    3: (128, [(3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384), (0, 3, 512), (0, 3, 512)]),
}


def mobilenet_v4_small(size: int = 160, pretrained: bool = True) -> keras.Model:
    """RGB of 0 to 255 -> the features at strides 4, 8, 16 and 32, then the last of them widened to 960."""
    tensors = hub_weights(REPOSITORY) if pretrained else None

    def unit(
        x: Any, name: str, width: int | None, kernel: int = 1, stride: int = 1, relu: bool = True
    ) -> Any:
        """A convolution (depthwise when it has no width) and its batch norm."""
        conv_name, norm_name = _checkpoint_names(name)
        common = {"strides": stride, "padding": "same", "use_bias": False, "name": _plain(conv_name)}
        conv = layers.Conv2D(width, kernel, **common) if width else layers.DepthwiseConv2D(kernel, **common)
        norm = layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=_plain(norm_name))
        x = norm(conv(x))
        if tensors:
            _fill(conv, norm, tensors, conv_name, norm_name)
        return layers.ReLU()(x) if relu else x

    image = keras.Input((size, size, 3))
    x = unit(layers.Rescaling(1 / _SPREAD, -_GREY / _SPREAD)(image), "stem", 32, 3, 2)
    features = [unit(unit(x, "blocks.0.0", 32, 3, 2), "blocks.0.1", 32)]
    features.append(unit(unit(features[0], "blocks.1.0", 96, 3, 2), "blocks.1.1", 64))
    x = features[-1]
    for stage, (width, bottlenecks) in _STAGES.items():
        for index, (before, after, widened) in enumerate(bottlenecks):
            name = f"blocks.{stage}.{index}"
            branch = unit(x, f"{name}.dw_start", None, before, relu=False) if before else x
            branch = unit(branch, f"{name}.pw_exp", widened)
            if after:
                branch = unit(branch, f"{name}.dw_mid", None, after, 1 if index else 2)
            branch = unit(branch, f"{name}.pw_proj", width, relu=False)
            x = x + branch if index else branch
        features.append(x)
    return keras.Model(image, [*features, unit(x, "blocks.4.0", 960)], name="mobilenet_v4")


def _checkpoint_names(unit: str) -> tuple[str, str]:
    if unit == "stem":
        return "conv_stem", "bn1"
    return f"{unit}.conv", f"{unit}.bn1" if unit[-1].isdigit() else f"{unit}.bn"


def _plain(name: str) -> str:
    return name.replace(".", "_")


def _fill(conv: layers.Layer, norm: layers.Layer, tensors: Tensors, conv_name: str, norm_name: str) -> None:
    axes = (2, 3, 0, 1) if isinstance(conv, layers.DepthwiseConv2D) else (2, 3, 1, 0)
    kernel = tensors[f"{conv_name}.weight"].transpose(axes)[::-1, ::-1]
    gain, bias, mean, variance = (
        tensors[f"{norm_name}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
    )
    if conv_name == "conv_stem":
        mean = mean - np.einsum("hwio,i->o", kernel, (_GREY - _MEAN) / _DEVIATION)
        kernel = kernel * (_SPREAD / _DEVIATION)[:, None]
    conv.set_weights([np.ascontiguousarray(kernel)])
    norm.set_weights([gain, bias, mean, variance])
