"""Core ML packages, on a Mac."""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cottonscout.errors import BundleError, MissingExtraError
from cottonscout.photos import Pixels

COMPUTE_UNITS = {
    "coreml": "ALL",
    "coreml:neural-engine": "CPU_AND_NE",
    "coreml:gpu": "CPU_AND_GPU",
    "coreml:cpu": "CPU_ONLY",
}
ON_MAC = sys.platform == "darwin"


def is_available() -> bool:
    return ON_MAC and find_spec("coremltools") is not None


class CoreMLNetwork:
    def __init__(self, path: Path, backend: str = "coreml") -> None:
        if not ON_MAC:
            raise BundleError(f"{path} is a Core ML package, and only macOS runs those")
        if not is_available():
            raise MissingExtraError("Core ML", "coreml")
        import coremltools

        self.backend, self._path = backend, path
        units = coremltools.ComputeUnit[COMPUTE_UNITS[backend]]
        # coremltools reports most faults as a bare `Exception`.
        try:
            self._model = coremltools.models.MLModel(str(path), compute_units=units)
        except Exception as error:
            raise BundleError(f"{path} does not load in Core ML: {error}") from error

    def run(self, image: Pixels) -> dict[str, NDArray[np.float32]]:
        try:
            outputs = self._model.predict({"image": Image.fromarray(image)})
        except Exception as error:
            raise BundleError(f"{self._path} does not run in Core ML: {error}") from error
        return {name: np.asarray(values[0], np.float32) for name, values in outputs.items()}
