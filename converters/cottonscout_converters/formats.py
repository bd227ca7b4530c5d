"""Adding every precision of a format to a finished bundle."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import keras
from msgspec.structs import replace

from cottonscout.backends import first_file
from cottonscout.backends.coreml import CoreMLNetwork, is_available
from cottonscout.backends.litert import LiteRTNetwork
from cottonscout.backends.muting import muted_stderr
from cottonscout.backends.reference import allowed_deviation, deviation
from cottonscout.bundle import Bundle, checksum
from cottonscout.errors import BundleError
from cottonscout.manifest import ModelFile, Tier, TierName
from cottonscout_converters.checked import Attempt, ConversionError, Trial, refusal, score, try_tflite
from cottonscout_converters.exam import Exam, Photos
from cottonscout_converters.tflite import PRECISIONS


def add_format(
    bundle: Bundle,
    load_model: Callable[[TierName], keras.Model],
    target: str,
    photos: Photos,
    out: Path,
    precision: str | None = None,
) -> tuple[Bundle, list[Trial]]:
    """Write the bundle to `out`, which may be its own folder, with the faithful files of `target`.

    `precision`, or the next safer one that passes, becomes the one that runs. Nothing in `out` changes
    until every tier has converted.
    """
    tiers, trials = {}, []
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".converting-", dir=out) as scratch:
        stage = Path(scratch)
        for name, tier in bundle.manifest.tiers.items():
            exam = Exam(load_model(name), photos)
            _check_same_model(bundle, name, exam)
            attempts = list((_tflite if target == "tflite" else _coreml)(bundle, name, exam, stage))
            trials += [trial for _, trial in attempts]
            tiers[name] = _with_files(tier, target, attempts, precision, exam)
        converted = Bundle(out, replace(bundle.manifest, tiers=tiers))
        _publish(bundle, converted, stage)
    return converted, trials


def _check_same_model(bundle: Bundle, name: TierName, exam: Exam) -> None:
    stored = bundle.manifest.tiers[name].reference_logits
    if stored and deviation(exam.reference_logits, stored) > allowed_deviation("float32"):
        raise ConversionError(
            f"the Keras model of tier {name} in {bundle.folder} is not the one that the bundle was made from"
        )


def _tflite(bundle: Bundle, name: TierName, exam: Exam, stage: Path) -> Iterator[Attempt]:
    running = first_file(bundle.manifest.tiers[name], "tflite")
    for precision in PRECISIONS:
        if running and running.precision == precision and (path := _intact(bundle, running)):
            # The bundle's figures were measured on this very file, so it is scored but not made again.
            trial = score(exam, name, precision, path, LiteRTNetwork(path, threads=1))
            yield None if trial.faults else running, trial
        elif not exam.photos.check and not precision.startswith("float"):
            yield None, Trial(name, precision, faults=("needs labelled photos",))
        else:
            yield try_tflite(exam, stage, name, precision)


def _coreml(bundle: Bundle, name: TierName, exam: Exam, stage: Path) -> Iterator[Attempt]:
    with muted_stderr():  # On import, coremltools lists all that this system lacks.
        from cottonscout_converters.coreml import to_coreml

    for precision, program in to_coreml(exam.model, bundle.manifest, name).items():
        path = stage / f"{name}.{precision}.mlpackage"
        program.save(str(path))
        trial = score(exam, name, precision, path, CoreMLNetwork(path) if is_available() else None)
        yield None if trial.faults else ModelFile(path.name, "coreml", precision, checksum(path)), trial


def _with_files(tier: Tier, target: str, attempts: list[Attempt], precision: str | None, exam: Exam) -> Tier:
    running = first_file(tier, target)
    wanted = PRECISIONS.index(precision or (running.precision if running else "float16"))
    passed = sorted((file for file, _ in attempts if file), key=lambda file: PRECISIONS.index(file.precision))
    first = next((file for file in passed if PRECISIONS.index(file.precision) >= wanted), None)
    if first is None:
        raise refusal([trial for file, trial in attempts if not file])
    added = [first, *(file for file in passed if file is not first)]
    others = [file for file in tier.files if file.backend != target]
    # TFLite stays in front, because a bundle's identity is that of its first file.
    files = (*added, *others) if target == "tflite" else (*others, *added)
    return replace(
        tier,
        files=files,
        measured=tier.measured if files[0] == tier.files[0] else {},
        reference_logits=tier.reference_logits or exam.reference_logits,
    )


def _publish(source: Bundle, converted: Bundle, stage: Path) -> None:
    if not source.folder.samefile(converted.folder):
        for file in (file for tier in converted.manifest.tiers.values() for file in tier.files):
            if Path(file.path).name != file.path:
                raise ConversionError(
                    f"bundle {source.folder} cannot be copied: {file.path} is not a plain name"
                )
            if not (stage / file.path).exists():
                path = source.verified_path(file)
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, stage / file.path)
    for draft in list(stage.iterdir()):
        path = converted.folder / draft.name
        if path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)
    converted.save()


def _intact(bundle: Bundle, file: ModelFile) -> Path | None:
    try:
        return bundle.verified_path(file)
    except BundleError:
        return None
