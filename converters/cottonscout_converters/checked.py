"""Conversion into a bundle's folder, which keeps only files that answer as the float model does."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import keras

from cottonscout.backends.litert import LiteRTNetwork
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
    reasons = "; ".join(f"{trial.precision} {' and '.join(trial.faults)}" for trial in trials)
    raise ConversionError(f"no TFLite file of tier {name} is faithful to the float model: {reasons}")


def try_tflite(exam: Exam, folder: Path, name: TierName, precision: str) -> tuple[ModelFile | None, Trial]:
    """Convert and score. Only a file without faults is left in the folder."""
    if precision == "int8" and not exam.photos.calibration:
        return None, Trial(name, precision, faults=("needs training photos to calibrate on",))
    content = to_tflite(exam.model, precision, exam.calibration_images if precision == "int8" else ())
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, f"{name}.{precision}.tflite")
        draft.write_bytes(content)
        found, latency = exam.sit(LiteRTNetwork(draft, threads=1), precision)
        trial = Trial(name, precision, len(content) / 1e6, latency, **vars(found))
        if trial.faults:
            return None, trial
        path = draft.replace(folder / draft.name)
    return ModelFile(path.name, "tflite", precision, checksum(path)), trial
