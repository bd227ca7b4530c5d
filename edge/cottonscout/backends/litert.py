"""TFLite files, on LiteRT with its default XNNPACK delegate."""

import threading
from contextlib import nullcontext
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cottonscout.backends.muting import muted_stderr
from cottonscout.errors import BundleError
from cottonscout.photos import Pixels

# 32-bit Raspberry Pi OS has the runtime only under its former name.
RUNTIME = "ai_edge_litert" if find_spec("ai_edge_litert") else "tflite_runtime"
_announced = threading.Event()


def open_interpreter(**options: Any) -> Any:
    """The runtime's `Interpreter`, ready to run."""
    interpreter = import_module(f"{RUNTIME}.interpreter").Interpreter(**options)
    # The runtime announces XNNPACK once a process. In a worker thread, a screen may be drawing.
    mute = not _announced.is_set() and threading.current_thread() is threading.main_thread()
    _announced.set()
    with muted_stderr() if mute else nullcontext():
        interpreter.allocate_tensors()
    return interpreter


class LiteRTNetwork:
    backend = "tflite"

    def __init__(self, path: Path, threads: int) -> None:
        try:
            self._interpreter = open_interpreter(model_path=str(path), num_threads=threads)
            outputs = self._interpreter.get_signature_runner().get_output_details()
        except (ValueError, RuntimeError) as error:
            raise BundleError(f"{path} does not load in {RUNTIME}: {error}") from error
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = {name: details["index"] for name, details in outputs.items()}

    def run(self, image: Pixels) -> dict[str, NDArray[np.float32]]:
        self._interpreter.set_tensor(self._input, image[np.newaxis])
        self._interpreter.invoke()
        return {name: self._interpreter.get_tensor(index)[0] for name, index in self._outputs.items()}
