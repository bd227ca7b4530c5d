"""Running a network on many frames."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import keras
import numpy as np

from cottonscout.backends.litert import LiteRTNetwork
from cottonscout.engine import default_threads
from cottonscout.photos import Pixels
from cottonscout_trainer.field.heads import Floats
from cottonscout_trainer.field.networks import only_outputs


def predict(network: keras.Model, images: Pixels, batch: int, *names: str) -> list[Floats]:
    parts = []
    for start in range(0, len(images), batch):
        part = images[start : start + batch]
        # Whole batches only, since a compiling backend starts over for each new shape.
        outputs = network.predict_on_batch(np.pad(part, [(0, batch - len(part)), (0, 0), (0, 0), (0, 0)]))
        parts.append([np.asarray(outputs[name][: len(part)], np.float32) for name in names])
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def size_of(network: keras.Model) -> int:
    return int(network.input_shape[1])


@dataclass
class Embedder:
    """Runs a backbone that does not change."""

    network: keras.Model
    batch: int
    scratch: Path

    def __call__(self, images: Pixels) -> Floats:
        return self.features(images, "embedding")[0]

    def features(self, images: Pixels, *names: str) -> list[Floats]:
        if self._converted is None:
            return predict(self.network, images, self.batch, *names)
        rows = [[outputs[name] for name in names] for outputs in map(self._converted.run, images)]
        return [np.stack(column) for column in zip(*rows, strict=True)]

    @cached_property
    def _converted(self) -> LiteRTNetwork | None:
        """On a CPU, the transformer runs three times as fast with int8 weights as it does in Keras."""
        if self.network.name != "careful":
            return None
        import tensorflow as tf

        from cottonscout_converters.tflite import to_tflite

        if tf.config.list_physical_devices("GPU"):
            return None
        file = self.scratch / "embedder.tflite"
        file.write_bytes(to_tflite(only_outputs(self.network, "embedding", "patches"), "dynamic"))
        return LiteRTNetwork(file, default_threads())
