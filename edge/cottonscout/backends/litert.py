"""TFLite files, on LiteRT with its default XNNPACK delegate."""

import threading
from contextlib import nullcontext
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cottonscout.backends.muting import muted_stderr
from cottonscout.errors import BundleError
from cottonscout.photos import Pixels

# 32-bit Raspberry Pi OS has the runtime only under its former name.
RUNTIME = "ai_edge_litert" if find_spec("ai_edge_litert") else "tflite_runtime"


class LiteRTNetwork:
    backend = "tflite"
    _first = True

    def __init__(self, path: Path, threads: int) -> None:
        runtime = import_module(f"{RUNTIME}.interpreter")
        # The runtime announces XNNPACK once a process. In a worker thread, a screen may be drawing.
        mute = LiteRTNetwork._first and threading.current_thread() is threading.main_thread()
        LiteRTNetwork._first = False
        try:
            self._interpreter = runtime.Interpreter(model_path=str(path), num_threads=threads)
            with muted_stderr() if mute else nullcontext():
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
