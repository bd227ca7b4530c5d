"""The runtimes that can run a tier's graph, behind one interface."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cottonscout.backends import coreml, litert
from cottonscout.bundle import Bundle
from cottonscout.errors import BundleError
from cottonscout.home import home
from cottonscout.manifest import ModelFile, Tier, TierName
from cottonscout.photos import Pixels

Outputs = dict[str, NDArray[np.float32]]
"""Without the batch axis: `logits` (classes), and optionally `mask` (height, width, 2: the leaf's
and the lesions' logits), `presence` (1: a logit) and `familiarity` (classes)."""

BACKENDS = (*coreml.COMPUTE_UNITS, "tflite")
"""In order of preference."""
BACKEND_VARIABLE = "COTTONSCOUT_BACKEND"


class Network(Protocol):
    backend: str

    def run(self, image: Pixels) -> Outputs:
        """Run one square RGB image of the tier's input size. Not safe to call from two threads."""


def available_backends(bundle: Bundle, tier: TierName) -> list[str]:
    """The backends that this machine has, and that the tier has a file for."""
    formats = {file.backend for file in bundle.manifest.tiers[tier].files}
    if "coreml" in formats and not coreml.is_available():
        formats.remove("coreml")
    return [backend for backend in BACKENDS if _format(backend) in formats]


def first_file(tier: Tier, file_format: str) -> ModelFile | None:
    """The file that runs, of those in a format."""
    return next((file for file in tier.files if file.backend == file_format), None)


def runtime_name(backend: str) -> str:
    """The package that runs a backend, and its version."""
    from importlib.metadata import version

    package = litert.RUNTIME.replace("_", "-") if backend == "tflite" else "coremltools"
    return f"{package} {version(package)}"


def load_network(bundle: Bundle, tier: TierName, threads: int, backend: str | None = None) -> Network:
    """Load the backend that is asked for, or else the first one that works."""
    asked = backend or os.environ.get(BACKEND_VARIABLE)
    *preferred, last = [asked] if asked else available_backends(bundle, tier) or ["tflite"]
    for candidate in preferred:
        try:
            return _load(bundle, tier, threads, candidate)
        except BundleError as error:
            logging.getLogger(__name__).warning("Not using %s: %s", candidate, error)
    return _load(bundle, tier, threads, last)


def check_backend(bundle: Bundle, tier: TierName, threads: int, backend: str) -> float | None:
    """How far a backend is from the bundle's stored answers; None if it stores none.

    Raises `BundleError` if it is too far, and from then on this device checks it at every load.
    """
    file = _file(bundle, tier, backend)
    return _check(bundle, tier, file, _open(bundle, file, threads, backend))


def _load(bundle: Bundle, tier: TierName, threads: int, backend: str) -> Network:
    file = _file(bundle, tier, backend)
    network = _open(bundle, file, threads, backend)
    # A TFLite file was scored when it was made. A Core ML package may never have run before.
    if backend != "tflite" or os.access(_failure_mark(file, backend), os.F_OK):
        _check(bundle, tier, file, network)
    return network


def _file(bundle: Bundle, tier: TierName, backend: str) -> ModelFile:
    if backend not in BACKENDS:
        raise BundleError(f"there is no backend {backend!r}: choose from {', '.join(BACKENDS)}")
    wanted = _format(backend)
    if file := first_file(bundle.manifest.tiers[tier], wanted):
        return file
    raise BundleError(
        f"bundle {bundle.folder} has no {wanted} file for tier {tier}: "
        f"add one with `cottonscout convert --to {wanted}`"
    )


def _open(bundle: Bundle, file: ModelFile, threads: int, backend: str) -> Network:
    path = bundle.verified_path(file)
    return litert.LiteRTNetwork(path, threads) if backend == "tflite" else coreml.CoreMLNetwork(path, backend)


def _check(bundle: Bundle, tier: TierName, file: ModelFile, network: Network) -> float | None:
    from cottonscout.backends.reference import allowed_deviation, check_images, deviation

    spec = bundle.manifest.tiers[tier]
    if not spec.reference_logits:
        return None
    try:
        logits = [network.run(image)["logits"] for image in check_images(spec.input_size)]
        off = deviation(logits, spec.reference_logits)
    except (ValueError, KeyError) as error:
        raise BundleError(
            f"bundle {bundle.folder} is damaged: {file.path} does not fit its manifest"
        ) from error
    mark, limit = _failure_mark(file, network.backend), allowed_deviation(file.precision)
    if off <= limit:
        with suppress(OSError):
            mark.unlink()
        return off
    with suppress(OSError):
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    raise BundleError(
        f"{network.backend} does not reproduce the answers stored in bundle {bundle.folder} for tier {tier} "
        f"on this device: {off:.0%} off, where {limit:.0%} is allowed"
    )


def _failure_mark(file: ModelFile, backend: str) -> Path:
    return home() / "failed-checks" / f"{file.sha256[:16]}-{backend.replace(':', '-')}"


def _format(backend: str) -> str:
    return backend.partition(":")[0]
