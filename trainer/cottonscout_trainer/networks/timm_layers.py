"""Filling Keras layers from a timm checkpoint."""

import keras

from cottonscout_trainer.networks.hub import Tensors

_NORM_PARTS = {
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}


def fill_layer(layer: keras.Layer, tensors: Tensors, prefix: str) -> None:
    """Fill a convolution or batch norm. PyTorch's kernels are outputs x inputs x height x width."""
    if isinstance(layer, keras.layers.BatchNormalization):
        layer.set_weights([tensors[f"{prefix}.{_NORM_PARTS[weight.name]}"] for weight in layer.weights])
        return
    axes = (2, 3, 0, 1) if isinstance(layer, keras.layers.DepthwiseConv2D) else (2, 3, 1, 0)
    bias = [tensors[f"{prefix}.bias"]] if layer.use_bias else []
    layer.set_weights([tensors[f"{prefix}.weight"].transpose(axes), *bias])
