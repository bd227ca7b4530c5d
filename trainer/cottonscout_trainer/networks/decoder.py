"""From a backbone's features to leaf and lesion logits."""

from collections.abc import Sequence
from typing import Any

from keras import layers, ops


def fine_features(image: Any, widths: Sequence[int] = (16, 32, 48)) -> list[Any]:
    """Features at strides 4 and 8 of an RGB image of 0 to 255: small spots are finer than a ViT's patches."""
    x = layers.Rescaling(1 / 64, -2)(image)
    features = []
    for index, width in enumerate(widths):
        x = _conv(x, width, 3, f"fine{index}", stride=2)
        features.append(x)
    return features[1:]


def decode_mask(features: Sequence[Any], widths: Sequence[int]) -> Any:
    """Merge features, given finest first, from coarse to fine. The mask is twice the finest one's size."""
    x = None
    for level, (feature, width) in reversed(list(enumerate(zip(features, widths, strict=True)))):
        merged = layers.Conv2D(width, 1, name=f"mask{level}_side")(feature)
        if x is not None:
            coarse = layers.Conv2D(width, 1, use_bias=False, name=f"mask{level}_up")(x)
            # Not `layers.Resizing`, which switches every later layer to training in a plain call.
            merged = merged + ops.image.resize(coarse, feature.shape[1:3])
        x = _conv(layers.ReLU()(merged), width, 3, f"mask{level}")
    # Each cell gives its 2 x 2 pixels. XNNPACK runs this quicker than the equal transposed convolution.
    height, width = features[0].shape[1:3]
    cells = layers.Reshape((height, width, 2, 4))(layers.Conv2D(8, 1, name="mask")(x))
    return layers.Reshape((2 * height, 2 * width, 2))(layers.Permute((1, 3, 2, 4))(cells))


def _conv(x: Any, width: int, kernel: int, name: str, stride: int = 1) -> Any:
    x = layers.Conv2D(width, kernel, stride, "same", use_bias=False, name=f"{name}_conv")(x)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.9, name=f"{name}_norm")(x))
