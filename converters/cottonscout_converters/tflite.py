"""A Keras model to a TFLite file that takes 8-bit RGB and gives named float outputs."""

from collections.abc import Iterable

import keras
import numpy as np
import tensorflow as tf
from tensorflow.lite.tools import flatbuffer_utils

from cottonscout.backends.muting import muted_stderr
from cottonscout.photos import Pixels
from cottonscout_converters.flatbuffer import split_channel_scales, take_bytes
from cottonscout_converters.frozen import frozen_function

PRECISIONS = ("int8", "dynamic", "float16", "float32")
"""From the quickest to the safest."""


def to_tflite(model: keras.Model, precision: str, calibration_images: Iterable[Pixels] = ()) -> bytes:
    """Convert. Only `int8` reads the images, which `network_input` has prepared."""
    converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen_function(model)], tf.Module())
    if precision != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if precision == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if precision == "int8":
        images = np.array(list(calibration_images))
        # With the whole range in view, the input's scale is exactly 1, so a pixel goes in as it is.
        images[0, 0, 0, :2] = 0, 255
        converter.representative_dataset = lambda: ([image[None].astype(np.float32)] for image in images)
    with muted_stderr():
        graph = flatbuffer_utils.read_model_from_bytearray(converter.convert())
    if precision == "dynamic":
        split_channel_scales(graph)
    take_bytes(graph)
    return flatbuffer_utils.convert_object_to_bytearray(graph)
