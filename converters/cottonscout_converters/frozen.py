"""A Keras model as a graph of constants for one image, which both converters start from."""

from typing import Any

import keras
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


def frozen_function(model: keras.Model) -> Any:
    """A concrete function from `image` to the model's outputs by name."""
    image = tf.TensorSpec((1, *model.input_shape[1:]), tf.float32, "image")
    traced = tf.function(
        lambda pixels: dict(model(pixels, training=False)), autograph=False
    ).get_concrete_function(image)
    # A custom gradient, such as swish has, makes the TFLite converter drop the outputs' names unannounced.
    for operation in traced.graph.get_operations():
        if "_gradient_op_type" in operation.node_def.attr:
            operation._clear_attr("_gradient_op_type")
    # Freezing flattens the outputs, in the order of their names.
    names, frozen = sorted(traced.structured_outputs), convert_variables_to_constants_v2(traced)
    return tf.function(
        lambda pixels: dict(zip(names, frozen(pixels), strict=True)), autograph=False
    ).get_concrete_function(image)
