"""EfficientNetB3 from keras.applications, with timm's ImageNet weights."""

import keras
import numpy as np

from cottonscout_trainer.networks.hub import hub_weights
from cottonscout_trainer.networks.timm_layers import fill_layer

REPOSITORY = "timm/tf_efficientnet_b3.ns_jft_in1k"

_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_ENDS = {"stem_conv": "conv_stem", "stem_bn": "bn1", "top_conv": "conv_head", "top_bn": "bn2"}
_SHARED = {"dwconv": "conv_dw", "se_reduce": "se.conv_reduce", "se_expand": "se.conv_expand"}
_FIRST_STAGE = _SHARED | {"bn": "bn1", "project_conv": "conv_pw", "project_bn": "bn2"}
_LATER_STAGES = _SHARED | {
    "expand_conv": "conv_pw",
    "expand_bn": "bn1",
    "bn": "bn2",
    "project_conv": "conv_pwl",
    "project_bn": "bn3",
}


def efficientnet_b3(size: int, pretrained: bool = True) -> keras.Model:
    """From RGB of 0 to 255 to 1,536 pooled features."""
    model = keras.applications.EfficientNetB3(False, None, input_shape=(size, size, 3), pooling="avg")
    if pretrained:
        tensors = hub_weights(REPOSITORY)
        for layer in model.layers:
            if isinstance(layer, keras.layers.Normalization):
                layer.set_weights([_MEAN, _DEVIATION**2, np.array(0)])
                layer.finalize_state()
            elif layer.weights:
                fill_layer(layer, tensors, _timm_name(layer.name))
    return model


def _timm_name(name: str) -> str:
    """`block2a_expand_conv` is `blocks.1.0.conv_pw`."""
    if name in _ENDS:
        return _ENDS[name]
    block, part = name.removeprefix("block").split("_", 1)
    stage, index = int(block[0]) - 1, ord(block[1]) - ord("a")
    return f"blocks.{stage}.{index}.{(_LATER_STAGES if stage else _FIRST_STAGE)[part]}"
