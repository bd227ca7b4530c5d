"""A Keras model to a TFLite file that takes 8-bit RGB and gives named float outputs."""

from collections.abc import Iterable

import keras
import numpy as np
import tensorflow as tf
from tensorflow.lite.python.convert import mlir_quantize
from tensorflow.lite.tools.flatbuffer_utils import convert_object_to_bytearray, read_model_from_bytearray

from cottonscout.backends.muting import muted_stderr
from cottonscout.photos import Pixels
from cottonscout_converters.frozen import frozen_function
from cottonscout_converters.int8 import calibrate
from cottonscout_converters.rewrites import split_channel_scales, take_bytes

PRECISIONS = ("int8", "dynamic", "float16", "float32")
"""From the quickest to the safest."""


def to_tflite(model: keras.Model, precision: str, calibration_images: Iterable[Pixels] = ()) -> bytes:
    """Convert. Only `int8` reads the images, which `network_input` has prepared."""
    converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen_function(model)], tf.Module())
    if precision in ("dynamic", "float16"):
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if precision == "float16":
        converter.target_spec.supported_types = [tf.float16]
    with muted_stderr():
        graph = read_model_from_bytearray(converter.convert())
    if precision == "int8":
        images = np.array(list(calibration_images))
        # With the whole range in view, the input's scale is exactly 1, so a pixel goes in as it is.
        images[0, 0, :2] = [[0], [255]]
        calibrate(graph, list(images))
        with muted_stderr():
            graph = read_model_from_bytearray(mlir_quantize(convert_object_to_bytearray(graph)))
    if precision == "dynamic":
        split_channel_scales(graph)
    take_bytes(graph)
    return convert_object_to_bytearray(graph)
