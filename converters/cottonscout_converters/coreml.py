"""A Keras model to Core ML programs that take an RGB image and give named float outputs."""

import json
from typing import Any

import coremltools as ct
import keras
import numpy as np
from coremltools.optimize.coreml import OpLinearQuantizerConfig, OptimizationConfig, linear_quantize_weights

from cottonscout.backends.muting import muted_stderr
from cottonscout.manifest import Manifest, TierName
from cottonscout_converters.frozen import frozen_function

PRECISIONS = ("float16", "int8")
"""`int8` stores the weights in 8 bits, and computes in float16 too."""


@muted_stderr()
def to_coreml(model: keras.Model, manifest: Manifest, tier: TierName) -> dict[str, Any]:
    """An `MLModel` for each of `PRECISIONS`, ready to save."""
    function = frozen_function(model)
    tensors = {name: tensor.op.name for name, tensor in function.structured_outputs.items()}
    program = ct.convert(
        [function],
        source="tensorflow",
        inputs=[ct.ImageType("image", tuple(function.inputs[0].shape), color_layout=ct.colorlayout.RGB)],
        outputs=[ct.TensorType(tensor, dtype=np.float32) for tensor in tensors.values()],
        convert_to="mlprogram",
        compute_precision=ct.precision.FLOAT16,
        minimum_deployment_target=ct.target.macOS13,
        skip_model_load=True,
    )
    spec = program.get_spec()
    for name, tensor in tensors.items():
        ct.utils.rename_feature(spec, tensor, name)
    _describe(spec.description, manifest, tier)
    half = ct.models.MLModel(spec, weights_dir=program.weights_dir, skip_model_load=True)
    small = linear_quantize_weights(
        half, OptimizationConfig(OpLinearQuantizerConfig(mode="linear_symmetric"))
    )
    return {"float16": half, "int8": small}


def _describe(description: Any, manifest: Manifest, tier: TierName) -> None:
    """What an app that takes the package without its bundle needs to read its answers."""
    spec = manifest.tiers[tier]
    description.metadata.shortDescription = f"Leaf diagnosis: tier {tier} of the bundle {manifest.name}"
    description.metadata.userDefined.update(
        {
            "classes": json.dumps(manifest.class_names, ensure_ascii=False),
            "crop": manifest.crop,
            "recipe": manifest.recipe,
            "tier": tier,
            "temperature": str(spec.calibration.temperature),
        }
    )
    for feature in (*description.input, *description.output):
        feature.shortDescription = _MEANINGS.get(feature.name, "")


_MEANINGS = {
    "image": "The leaf, squeezed into a square",
    "logits": "A score for each class; divide by the temperature before a softmax",
    "mask": "Height x width x 2: the logits of leaf and of lesion",
    "presence": "The logit of a leaf of the crop being in view",
    "familiarity": "For each class, how like its training photos the image is",
}
