"""TFLite files, on LiteRT with its default XNNPACK delegate."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cottonscout.errors import BundleError
from cottonscout.photos import Pixels

# 32-bit Raspberry Pi OS has the runtime only under its former name.
RUNTIME = "ai_edge_litert" if find_spec("ai_edge_litert") else "tflite_runtime"


class LiteRTNetwork:
    backend = "tflite"

    def __init__(self, path: Path, threads: int) -> None:
        runtime = import_module(f"{RUNTIME}.interpreter")
        try:
            self._interpreter = runtime.Interpreter(model_path=str(path), num_threads=threads)
            self._interpreter.allocate_tensors()
            outputs = self._interpreter.get_signature_runner().get_output_details()
        except (ValueError, RuntimeError) as error:
            raise BundleError(f"{path} does not load in {RUNTIME}: {error}") from error
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = {name: details["index"] for name, details in outputs.items()}

    def run(self, image: Pixels) -> dict[str, NDArray[np.float32]]:
        self._interpreter.set_tensor(self._input, image[np.newaxis])
        self._interpreter.invoke()
        return {name: self._interpreter.get_tensor(index)[0] for name, index in self._outputs.items()}
