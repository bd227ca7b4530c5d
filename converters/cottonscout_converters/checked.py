"""Conversion into a bundle's folder, which keeps only files that answer as the float model does."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import keras
from tensorflow.lite.python.convert_phase import ConverterError

from cottonscout.backends import Network
from cottonscout.backends.litert import RUNTIME, LiteRTNetwork
from cottonscout.bundle import checksum
from cottonscout.errors import CottonscoutError
from cottonscout.manifest import ModelFile, Tier, TierName
from cottonscout_converters.exam import Exam, Photos
from cottonscout_converters.tflite import PRECISIONS, to_tflite


class ConversionError(CottonscoutError):
    """No converted file is faithful to the float model."""


@dataclass(frozen=True)
class Trial:
    """One converted file. What could not be measured is None."""

    tier: TierName
    precision: str
    megabytes: float | None = None
    latency_ms: float | None = None
    accuracy: float | None = None
    float_accuracy: float | None = None
    agreement: float | None = None
    faults: tuple[str, ...] = ()


Attempt = tuple[ModelFile | None, Trial]
"""The file is None when it was refused."""


def convert_tier(
    model: keras.Model,
    folder: Path,
    name: TierName,
    precision: str,
    photos: Photos,
    locator: TierName | None = None,
) -> tuple[Tier, list[Trial]]:
    """Write the TFLite file at `precision` or, if that is unfaithful, at the first safer one that is not."""
    exam, trials = Exam(model, photos), []
    for candidate in PRECISIONS[PRECISIONS.index(precision) :]:
        file, trial = try_tflite(exam, folder, name, candidate)
        trials.append(trial)
        if file:
            return Tier(exam.size, (file,), locator=locator, reference_logits=exam.reference_logits), trials
    raise refusal(trials)


def refusal(trials: Sequence[Trial]) -> ConversionError:
    reasons = "; ".join(f"{trial.precision} {' and '.join(trial.faults)}" for trial in trials)
    return ConversionError(f"no file of tier {trials[0].tier} is faithful to the float model: {reasons}")


def try_tflite(exam: Exam, folder: Path, name: TierName, precision: str) -> Attempt:
    """Convert and score. Only a file without faults is left in the folder."""
    if precision == "int8" and not exam.photos.calibration:
        return None, Trial(name, precision, faults=("needs training photos to calibrate on",))
    try:
        content = to_tflite(exam.model, precision, exam.calibration_images if precision == "int8" else ())
    except (ConverterError, RuntimeError, ValueError) as error:
        return None, Trial(
            name, precision, faults=(f"does not convert: {' '.join(str(error).split())[:200]}",)
        )
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, f"{name}.{precision}.tflite")
        draft.write_bytes(content)
        if precision == "int8" and not _loads(draft):
            return None, Trial(name, precision, faults=("does not load",))
        trial = score(exam, name, precision, draft, LiteRTNetwork(draft, threads=1))
        if trial.faults:
            return None, trial
        path = draft.replace(folder / draft.name)
    return ModelFile(path.name, "tflite", precision, checksum(path)), trial


def score(exam: Exam, name: TierName, precision: str, path: Path, network: Network | None) -> Trial:
    """With no network, as for Core ML away from a Mac, only the size is known."""
    megabytes = sum(part.stat().st_size for part in (path, *path.rglob("*")) if part.is_file()) / 1e6
    if network is None:
        return Trial(name, precision, megabytes)
    fidelity, latency = exam.sit(network, precision)
    return Trial(name, precision, megabytes, latency, **vars(fidelity))


def _loads(path: Path) -> bool:
    """Extreme int8 scales crash the runtime outright, so another process goes first."""
    code = f"import sys, {RUNTIME}.interpreter as lite; lite.Interpreter(sys.argv[1]).allocate_tensors()"
    return subprocess.run([sys.executable, "-c", code, path], capture_output=True).returncode == 0
