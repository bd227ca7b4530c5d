"""Builds the peer that most people would deploy: MobileNetV2-224 with a linear head, in full int8.

python benchmarks/build_mobilenet_v2.py
"""

import numpy as np
import tensorflow as tf
from huggingface_hub import hf_hub_download
from leaves import labelled_photos
from peers import MOBILENET_V2, Classifier
from safetensors.numpy import load_file
from sklearn.linear_model import LogisticRegression
from tensorflow.lite.tools import flatbuffer_utils

from cottonscout.photos import read_photo
from cottonscout.preprocess import network_input
from cottonscout_converters.flatbuffer import take_bytes

STAGES = ((1, 1), (2, 2), (3, 2), (4, 2), (3, 1), (3, 2), (1, 1))  # Blocks and first stride.
MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)
WEIGHTS = load_file(hf_hub_download("timm/mobilenetv2_100.ra_in1k", "model.safetensors"))


def convolve(x, name, norm, stride=1):
    scale = WEIGHTS[f"{norm}.weight"] / np.sqrt(WEIGHTS[f"{norm}.running_var"] + 1e-5)
    bias = WEIGHTS[f"{norm}.bias"] - scale * WEIGHTS[f"{norm}.running_mean"]
    # timm pads the top left where TensorFlow pads the bottom right. Turning every kernel half round gives
    # timm's features of the photo upside down, and spares the peer five padding operators.
    kernel = WEIGHTS[f"{name}.weight"].transpose(2, 3, 1, 0)[::-1, ::-1] * scale
    if name == "conv_stem":  # Normalising costs the peer nothing either.
        kernel = kernel / DEVIATION[:, None]
        bias = bias + np.einsum("hwio,i->o", kernel, 128 - MEAN)
    if name.endswith("dw"):
        return tf.nn.depthwise_conv2d(x, kernel.swapaxes(2, 3), (1, stride, stride, 1), "SAME") + bias
    return tf.nn.conv2d(x, kernel, stride, "SAME") + bias


def features(centred):
    """Pooled features of RGB values less 128."""
    x = tf.nn.relu6(convolve(centred, "conv_stem", "bn1", 2))
    x = tf.nn.relu6(convolve(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1"))
    x = convolve(x, "blocks.0.0.conv_pw", "blocks.0.0.bn2")
    for stage, (blocks, stride) in enumerate(STAGES[1:], 1):
        for block in range(blocks):
            name = f"blocks.{stage}.{block}"
            y = tf.nn.relu6(convolve(x, f"{name}.conv_pw", f"{name}.bn1"))
            y = tf.nn.relu6(convolve(y, f"{name}.conv_dw", f"{name}.bn2", 1 if block else stride))
            y = convolve(y, f"{name}.conv_pwl", f"{name}.bn3")
            x = x + y if block else y
    return tf.reduce_mean(tf.nn.relu6(convolve(x, "conv_head", "bn2")), (1, 2))


def centred_photo(path):
    return network_input(read_photo(path), 224)[np.newaxis].astype(np.float32) - 128


def main():
    train = [(path, label) for path, label in labelled_photos("train") if label.isidentifier()][::2]
    embed = tf.function(features)
    head = LogisticRegression(class_weight="balanced", max_iter=500).fit(
        np.concatenate([embed(centred_photo(path)) for path, _ in train]), [label for _, label in train]
    )
    kernel, bias = head.coef_.T.astype(np.float32), head.intercept_.astype(np.float32)
    network = tf.function(lambda x: features(x) @ kernel + bias)
    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [network.get_concrete_function(tf.TensorSpec((1, 224, 224, 3)))], network
    )
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([centred_photo(path)] for path, _ in train[::10])
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    # The peer gets the same quick way of reading bytes as our own graphs.
    graph = flatbuffer_utils.read_model_from_bytearray(converter.convert())
    take_bytes(graph)
    graph.subgraphs[0].tensors[graph.subgraphs[0].inputs[0]].quantization.zeroPoint = [128]
    MOBILENET_V2.parent.mkdir(parents=True, exist_ok=True)
    MOBILENET_V2.write_bytes(flatbuffer_utils.convert_object_to_bytearray(graph))

    peer = Classifier(MOBILENET_V2, threads=1)
    right = [
        head.classes_[peer.classify(read_photo(path)).argmax()] == label
        for path, label in labelled_photos("val")
        if label.isidentifier()
    ]
    print(f"{MOBILENET_V2}: right on {np.mean(right):.1%} of {len(right)} single-class validation photos")


if __name__ == "__main__":
    main()
