import keras
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from keras import layers
from tensorflow.lite.python.schema_py_generated import BuiltinOperator
from tensorflow.lite.tools.flatbuffer_utils import read_model_from_bytearray

from cottonscout.backends.litert import LiteRTNetwork
from cottonscout.backends.reference import check_images
from cottonscout.bundle import Bundle
from cottonscout_converters.checked import ConversionError, convert_tier
from cottonscout_converters.exam import Photos
from cottonscout_converters.tflite import to_tflite

# The newest version that tflite-runtime 2.14 loads.
OLD_RUNTIME_DENSE_VERSION = 10


def outside_xnnpack(content):
    """The operators that still lead to an output once the delegate has taken its share."""
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    # The delegate's nodes come last, so they win the tensors that they took over.
    makers = {tensor: op for op in interpreter._get_ops_details() for tensor in op["outputs"]}
    pending, seen = [details["index"] for details in interpreter.get_output_details()], {}
    while pending:
        op = makers.get(pending.pop())
        if op and op["index"] not in seen:
            seen[op["index"]] = op["op_name"]
            pending += list(op["inputs"])
    return set(seen.values()) - {"DELEGATE"}


def dense_version(content):
    codes = read_model_from_bytearray(content).operatorCodes
    return max(code.version for code in codes if code.builtinCode == BuiltinOperator.FULLY_CONNECTED)


def run(content, image, tmp_path):
    (tmp_path / "model.tflite").write_bytes(content)
    return LiteRTNetwork(tmp_path / "model.tflite", 1).run(image)


@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-5), ("float16", 0.01), ("int8", 0.1)])
def test_a_file_takes_bytes_and_gives_each_output_by_name(model, precision, error, tmp_path):
    images = check_images(model.input_shape[1])
    content = to_tflite(model, precision, images)
    got, wanted = run(content, images[1], tmp_path), model(images[1][None].astype(np.float32))
    assert got.keys() == wanted.keys()
    for name, values in wanted.items():
        assert got[name].dtype == np.float32
        assert np.linalg.norm(got[name] - values[0]) <= error * np.linalg.norm(values[0])
    assert not outside_xnnpack(content)


def test_dynamic_keeps_a_scale_for_each_channel_in_a_form_that_old_runtimes_load(tmp_path):
    rng = np.random.default_rng(0)
    gains = np.logspace(-3, 1, 48)
    image = keras.Input((4, 4, 3))
    flat = layers.Rescaling(1 / 128, -1)(layers.Flatten()(image))
    shared, bare = layers.Dense(48, "relu"), layers.Dense(48, use_bias=False)
    outputs = {
        "a": shared(flat),
        "b": shared(flat * flat),
        "c": bare(flat),
        "small": layers.Dense(2, "swish")(flat),
    }
    shared.set_weights([rng.normal(size=(48, 48)) * gains, 3 * gains])
    bare.set_weights([rng.normal(size=(48, 48)) * gains])
    model, pixels = keras.Model(image, outputs), rng.integers(0, 256, (4, 4, 3), np.uint8)

    content = to_tflite(model, "dynamic")
    got, wanted = run(content, pixels, tmp_path), model(pixels[None].astype(np.float32))
    assert got["small"] == pytest.approx(wanted["small"][0].numpy(), abs=1e-4)
    for name in "abc":
        assert np.abs((got[name] - wanted[name][0]) / gains).max() < 0.25
    assert dense_version(content) <= OLD_RUNTIME_DENSE_VERSION
    assert not outside_xnnpack(content)


def test_int8_keeps_quiet_channels_through_every_kind_of_layer(tmp_path):
    rng = np.random.default_rng(0)
    keras.utils.set_random_seed(0)
    gains = np.logspace(-1.5, 0, 8)
    image = keras.Input((8, 8, 3))
    first, last = layers.Conv2D(8, 3, activation="relu"), layers.Dense(8, use_bias=False)
    middle = layers.DepthwiseConv2D(3, padding="same")
    uneven = first(layers.Rescaling(1 / 128, -1)(image))
    pooled = layers.GlobalAveragePooling2D()(layers.Resizing(12, 12)(uneven + middle(uneven)))
    # Scaling a channel would move the point at which this layer saturates.
    capped = layers.Conv2D(2, 1)(layers.Conv2D(8, 1, activation="relu6")(image))
    mixed = layers.Dense(2)(keras.ops.mean(layers.Conv2D(8, 1)(image), -1))
    model = keras.Model(image, {"logits": last(pooled), "capped": capped, "mixed": mixed})
    first.set_weights([rng.normal(size=(3, 3, 3, 8)) * gains, gains])
    last.set_weights([np.diag(1 / gains)])
    images = rng.integers(0, 256, (20, 8, 8, 3), np.uint8)

    content = to_tflite(model, "int8", images)
    wanted = model(images.astype(np.float32), training=False)
    for name, limit in {"logits": 0.012, "capped": 0.02, "mixed": 0.1}.items():
        got = np.array([run(content, pixels, tmp_path)[name] for pixels in images])
        assert np.linalg.norm(got - wanted[name]) < limit * np.linalg.norm(wanted[name])


@pytest.mark.parametrize("tier", ["fast", "careful"])
def test_the_shipped_files_run_wholly_in_xnnpack_and_suit_old_runtimes(tier):
    shipped = Bundle.open()
    content = shipped.verified_path(shipped.manifest.tiers[tier].files[0]).read_bytes()
    assert not outside_xnnpack(content)
    assert dense_version(content) <= OLD_RUNTIME_DENSE_VERSION


def test_a_faithful_int8_file_is_kept_with_the_float_models_answers(bundle, model):
    tier = bundle.manifest.tiers["fast"]
    assert [(file.path, file.precision) for file in tier.files] == [("fast.int8.tflite", "int8")]
    wanted = model(np.array(check_images(tier.input_size), np.float32))["logits"]
    np.testing.assert_allclose(tier.reference_logits, wanted, atol=1e-3)


def test_a_network_that_collapses_in_int8_gets_the_next_safer_precision(make_model, photos, tmp_path):
    tier, (int8, dynamic) = convert_tier(make_model(outlier=10_000), tmp_path, "fast", "int8", photos)
    assert int8.accuracy < 0.5 < int8.float_accuracy
    assert "of the accuracy" in int8.faults[0]
    assert (dynamic.faults, dynamic.accuracy) == ((), dynamic.float_accuracy)
    assert [path.name for path in tmp_path.iterdir()] == [tier.files[0].path] == ["fast.dynamic.tflite"]


def test_a_file_that_crashes_the_runtime_is_only_refused(make_model, photos, tmp_path):
    tier, (int8, _) = convert_tier(make_model(outlier=1e6), tmp_path, "fast", "int8", photos)
    assert int8.faults
    assert tier.files[0].precision == "dynamic"


def test_nothing_is_written_when_no_precision_passes(make_model, tmp_path):
    with pytest.raises(ConversionError, match=r"float16 .*; float32 gives values that are not numbers"):
        convert_tier(make_model(outlier=np.inf), tmp_path, "fast", "float16", Photos())
    assert not any(tmp_path.iterdir())
