"""InceptionResNetV2 from keras.applications, with timm's ImageNet weights."""

import keras

from cottonscout_trainer.networks.hub import Tensors, hub_weights
from cottonscout_trainer.networks.timm_layers import fill_layer

REPOSITORY = "timm/inception_resnet_v2.tf_in1k"

_STAGES = (
    *("conv2d_1a", "conv2d_2a", "conv2d_2b", "conv2d_3b", "conv2d_4a", "mixed_5b"),
    *(f"repeat.{block}" for block in range(10)),
    "mixed_6a",
    *(f"repeat_1.{block}" for block in range(20)),
    "mixed_7a",
    *(f"repeat_2.{block}" for block in range(9)),
    *("block8", "conv2d_7b"),
)


def inception_resnet_v2(size: int, pretrained: bool = True) -> keras.Model:
    """From RGB of 0 to 255 to 1,536 pooled features."""
    photo = keras.Input((size, size, 3))
    scaled = keras.layers.Rescaling(1 / 127.5, -1)(photo)
    model = keras.applications.InceptionResNetV2(False, None, input_tensor=scaled, pooling="avg")
    if pretrained:
        _fill(model, hub_weights(REPOSITORY))
    return model


def _fill(model: keras.Model, tensors: Tensors) -> None:
    """Keras leaves most layers unnamed, but numbers them in the order in which timm's names sort."""
    units = [
        name.removesuffix(".conv.weight")
        for stage in _STAGES
        for name in sorted(tensors)
        if name.startswith(f"{stage}.") and name.endswith(".conv.weight")
    ]
    convolutions = [layer for layer in model.layers if isinstance(layer, keras.layers.Conv2D)]
    norms = [layer for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization)]
    for part, layers in {"conv": [each for each in convolutions if not each.use_bias], "bn": norms}.items():
        for layer, unit in zip(sorted(layers, key=_creation_order), units, strict=True):
            fill_layer(layer, tensors, f"{unit}.{part}")
    residuals = [f"{stage}.conv2d" for stage in _STAGES if f"{stage}.conv2d.weight" in tensors]
    for layer, name in zip([each for each in convolutions if each.use_bias], residuals, strict=True):
        fill_layer(layer, tensors, name)


def _creation_order(layer: keras.Layer) -> float:
    if layer.name.startswith("conv_7b"):
        return float("inf")
    number = layer.name.rpartition("_")[2]
    return int(number) if number.isdigit() else 0
