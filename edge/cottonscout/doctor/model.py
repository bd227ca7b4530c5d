"""Whether each backend gives the answers that the bundle stores."""

import os
from collections.abc import Iterator

from cottonscout.backends import available_backends, check_backend, coreml, first_file, runtime_name
from cottonscout.bundle import Bundle
from cottonscout.doctor.finding import Finding
from cottonscout.engine import default_threads
from cottonscout.errors import CottonscoutError
from cottonscout.manifest import TierName

_COPY_AGAIN = "Copy the bundle to this device again; for the shipped one, run the installer again."


def check_model(folder: str | os.PathLike[str] | None) -> Iterator[Finding]:
    try:
        bundle = Bundle.open(folder)
    except CottonscoutError as error:
        yield Finding("model", "fault", str(error), _COPY_AGAIN)
        return
    tiers = bundle.manifest.tiers
    for tier in tiers:
        for backend in available_backends(bundle, tier) or ["tflite"]:
            yield _check_backend(bundle, tier, backend)
    if coreml.ON_MAC and not coreml.is_available() and any(first_file(t, "coreml") for t in tiers.values()):
        remedy = "In the cottonscout checkout, run: pip install '.[coreml]'"
        yield Finding("model", "warning", "the bundle's Core ML packages are not used", remedy)


def _check_backend(bundle: Bundle, tier: TierName, backend: str) -> Finding:
    try:
        off = check_backend(bundle, tier, default_threads(), backend)
    except CottonscoutError as error:
        remedy = (
            f"This backend will not be used. {_COPY_AGAIN} If the fault stays, choose a safer precision "
            "with `cottonscout convert --precision`."
        )
        return Finding("model", "fault", str(error), remedy)
    what = f"{bundle.id}, {tier}, on {backend} ({runtime_name(backend)})"
    if off is None:
        remedy = "Run `cottonscout convert --to tflite` on the bundle to store some."
        return Finding("model", "warning", f"{what} loads, but has no stored answers to check", remedy)
    return Finding("model", "ok", f"{what} gives the stored answers, within {off:.0%}")
