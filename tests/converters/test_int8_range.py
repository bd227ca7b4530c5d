import numpy as np
import pytest

from cottonscout.backends.litert import LiteRTNetwork


def test_an_output_can_say_no_though_every_calibration_photo_said_yes(tmp_path):
    keras = pytest.importorskip("keras")
    from cottonscout_converters.tflite import to_tflite

    image, bright = keras.Input((16, 16, 3)), keras.layers.Dense(1)
    model = keras.Model(image, {"presence": bright(keras.layers.GlobalAveragePooling2D()(image))})
    bright.set_weights([np.full((3, 1), 0.02), np.array([-6.0])])
    file = tmp_path / "model.tflite"
    file.write_bytes(
        to_tflite(model, "int8", [np.full((16, 16, 3), level, np.uint8) for level in (150, 250)])
    )

    assert LiteRTNetwork(file, 1).run(np.zeros((16, 16, 3), np.uint8))["presence"].item() < -3
