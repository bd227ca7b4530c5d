"""Converting a finished bundle: finding its models, its photos and a place for the result."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cottonscout_models
from cottonscout.backends import coreml
from cottonscout.backends.muting import muted_stderr
from cottonscout.bundle import MANIFEST_NAME, Bundle
from cottonscout.errors import CottonscoutError
from cottonscout.manifest import TierName
from cottonscout_trainer.data.errors import DataError
from cottonscout_trainer.data.reading import read_for_classes, read_negatives
from cottonscout_trainer.data.saved_split import OTHERS_NAME, SPLIT_NAME, unchanged
from cottonscout_trainer.models import load_model
from cottonscout_trainer.pipeline.stages import exam_photos

if TYPE_CHECKING:
    from cottonscout_converters.checked import Trial
    from cottonscout_converters.exam import Photos

log = logging.getLogger(__name__)


def convert_bundle(
    folder: Path | None,
    target: str,
    precision: str | None = None,
    data: Path | None = None,
    out: Path | None = None,
) -> tuple[Bundle, list["Trial"]]:
    """Add a format to the bundle in `folder`, or to a copy in `out`. The shipped one is never changed."""
    bundle = Bundle.open(folder)
    out = _destination(bundle, target, out)
    with muted_stderr():  # TensorFlow announces its kernels whatever its log level.
        from cottonscout_converters.exam import Photos
        from cottonscout_converters.formats import add_format

    scorable = target == "tflite" or coreml.is_available()
    photos = (_photos(bundle, data) if scorable else None) or Photos()

    def model_of(tier: TierName) -> Any:
        log.info("Converting the %s tier", tier)
        return load_model(bundle, tier)

    return add_format(bundle, model_of, target, photos, out, precision)


def _destination(bundle: Bundle, target: str, out: Path | None) -> Path:
    shipped = cottonscout_models.BUNDLE.resolve()
    if out is None:
        out = Path(f"{shipped.name}-{target}") if bundle.folder.resolve() == shipped else bundle.folder
    if out.resolve() == shipped:
        raise CottonscoutError("the shipped bundle is not converted in place: give another --out")
    if out.resolve() == bundle.folder.resolve() or not any(out.glob("[!.]*")):
        return out
    # An earlier copy holds nothing that cannot be made again. A training run does.
    is_copy = (out / MANIFEST_NAME).is_file() and all(
        path.name == MANIFEST_NAME or path.suffix in (".tflite", ".mlpackage") for path in out.glob("[!.]*")
    )
    if not is_copy or _answers(Bundle.open(out)) != _answers(bundle):
        raise CottonscoutError(f"--out {out} holds other files or another model: name a new or empty folder")
    return out


def _answers(bundle: Bundle) -> list[object]:
    return [tier.reference_logits for tier in bundle.manifest.tiers.values()]


def _photos(bundle: Bundle, data: Path | None) -> "Photos | None":
    classes, split, others = bundle.manifest.classes, bundle.inside(SPLIT_NAME), bundle.inside(OTHERS_NAME)
    if data:
        dataset, negatives = read_for_classes(data, classes), []
    elif split.is_file():
        try:
            dataset = read_for_classes(split, classes)
            dataset = dataset.only(unchanged(split, [s for s in dataset.samples if s.split != "test"]))
            negatives = unchanged(others, read_negatives(others)) if others.is_file() else []
            if not dataset.samples:
                raise DataError(f"none is as {split} records it")
        except DataError as error:
            log.warning("The training photos cannot be read, so none are used: %s", error)
            return None
    else:
        return None
    names = set(dataset.class_names)
    known = [sample for sample in dataset.samples if sample.allowed & names and sample.split != "test"]
    if not known:
        raise DataError(f"{data} has no photo of the bundle's classes outside its test split")
    val = [sample for sample in known if sample.split == "val"] or known
    train = [sample for sample in known if sample.split != "val"] or known
    return exam_photos(
        dataset.only(replace(sample, split="train") for sample in train), dataset.only(val), negatives
    )
