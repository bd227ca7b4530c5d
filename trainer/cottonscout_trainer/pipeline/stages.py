"""The stages from a `Job` to a calibrated bundle. Only `package` needs TensorFlow's converter."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from cottonscout.bundle import Bundle
from cottonscout.manifest import Manifest, Source
from cottonscout_trainer.calibration import calibrate
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.models import recipe_module
from cottonscout_trainer.recipes import Job, Trained
from cottonscout_trainer.toml_file import read_settings

if TYPE_CHECKING:
    from cottonscout_converters.exam import Photos

log = logging.getLogger(__name__)


def recipe_settings(recipe: str, quick: bool = False, file: Path | None = None) -> msgspec.Struct:
    module = recipe_module(recipe)
    defaults = module.QUICK if quick else module.Settings()
    return read_settings(file, defaults) if file else defaults


def fit(recipe: str, job: Job, settings: msgspec.Struct) -> Trained:
    import keras

    keras.utils.clear_session()  # Or each fold's graphs would stay in memory.
    keras.utils.set_random_seed(job.seed)
    return recipe_module(recipe).fit(job, settings)


def exam_photos(train: Dataset, val: Dataset, others: Sequence[Sample] = ()) -> "Photos":
    """The converters' `Photos`. `others` are masks and negatives, of any split."""
    from cottonscout_converters.exam import Photos

    return Photos(
        calibration=[sample.path for sample in (*train.samples, *others) if sample.split == "train"],
        check=[sample.path for sample in val.samples],
        allowed=val.allowed(),
        negatives=[sample.path for sample in others if sample.split == "val"],
    )


def package(
    recipe: str, trained: Trained, job: Job, folder: Path, name: str
) -> tuple[Bundle, list[dict[str, Any]]]:
    """Convert each tier into `folder`. Also gives a row for each file that was tried."""
    from cottonscout_converters.checked import convert_tier

    photos = exam_photos(job.train, job.val, (*job.masks, *job.negatives))
    tiers, rows = {}, []
    for tier, part in trained.tiers.items():
        log.info("Converting the %s tier to TFLite", tier)
        tiers[tier], trials = convert_tier(part.model, folder, tier, part.precision, photos, part.locator)
        rows += msgspec.to_builtins(trials)
    photos_from = Counter(
        sample.source
        for sample in (*job.train.samples, *job.masks, *job.negatives)
        if sample.split == "train"
    )
    sources = tuple(Source(*pair) for pair in photos_from.items())
    manifest = Manifest(
        name=name, recipe=recipe, crop=job.train.crop, classes=job.train.classes, tiers=tiers, sources=sources
    )
    bundle = Bundle(folder, manifest)
    bundle.save()
    return bundle, rows


def calibrated(bundle: Bundle, job: Job) -> Bundle:
    log.info("Calibrating on val")
    return calibrate(bundle, job.val, [sample for sample in job.negatives if sample.split == "val"])
