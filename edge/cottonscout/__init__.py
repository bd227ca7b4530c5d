"""Offline diagnosis of cotton leaves: `Diagnoser().diagnose(photo)` returns a `Diagnosis`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cottonscout.errors import BundleError, CottonscoutError, PhotoError

if TYPE_CHECKING:
    from cottonscout.diagnosis import Diagnosis
    from cottonscout.engine import Diagnoser

__all__ = ["BundleError", "CottonscoutError", "Diagnoser", "Diagnosis", "PhotoError"]

# Imported on first use, so that `--help` loads neither OpenCV nor the runtime.
_LAZY = {"Diagnoser": "cottonscout.engine", "Diagnosis": "cottonscout.diagnosis"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
