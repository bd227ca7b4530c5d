"""The recipe of the shipped model: two tiers, masks and refusal. Its parts are in `field/`."""

import json
import tempfile
from pathlib import Path

import keras

from cottonscout.bundle import Bundle
from cottonscout.errors import CottonscoutError
from cottonscout.manifest import TierName
from cottonscout_trainer.field.networks import NETWORKS, only_outputs
from cottonscout_trainer.field.refitting import refit
from cottonscout_trainer.field.settings import QUICK, Settings
from cottonscout_trainer.field.stock import load_stock
from cottonscout_trainer.field.teaching import teach
from cottonscout_trainer.field.weights import load_weights, save_weights, weights_path
from cottonscout_trainer.field.workshop import Workshop
from cottonscout_trainer.recipes import Job, Trained, TrainedTier

__all__ = ["QUICK", "Settings", "fit", "load_model", "save_model"]

_OUTPUTS = ("logits", "familiarity", "mask", "presence", "any_leaf")


def fit(job: Job, settings: Settings) -> Trained:
    whole = bool(job.masks and settings.careful.rounds)
    if whole and not job.negatives:
        raise CottonscoutError("--masks trains the whole networks again, so refusal needs --negatives too")
    job.work.mkdir(parents=True, exist_ok=True)
    if not all(weights_path(job.work, tier).exists() for tier in NETWORKS):
        others = [sample for sample in (*job.masks, *job.negatives) if sample.split in ("train", None)]
        with tempfile.TemporaryDirectory(dir=job.work) as scratch:
            stock = load_stock(Path(scratch), job.train, others, settings, drawn=whole)
            (teach if whole else refit)(Workshop(job, settings, stock, Path(scratch)))

    # A held-out refit starts from hub weights, which know neither masks nor what to refuse.
    segments = whole or not job.held_out
    outputs = _OUTPUTS if segments else _OUTPUTS[:2]
    models = {
        tier: only_outputs(_load(job.work, tier, len(job.train.classes)), *outputs) for tier in NETWORKS
    }
    logs = (job.work / f"{stage}.json" for stage in ("segmenter", "fast", "fast_masks", "careful"))
    return Trained(
        tiers={
            "fast": TrainedTier(models["fast"], "int8"),
            "careful": TrainedTier(models["careful"], "dynamic", "fast" if segments else None),
        },
        curves={log.stem: json.loads(log.read_text()) for log in logs if log.exists()},
    )


def save_model(model: keras.Model, folder: Path, tier: TierName) -> None:
    save_weights(model, weights_path(folder, tier))


def load_model(bundle: Bundle, tier: TierName) -> keras.Model:
    return only_outputs(_load(bundle.folder, tier, len(bundle.manifest.classes)), *_OUTPUTS)


def _load(folder: Path, tier: TierName, classes: int) -> keras.Model:
    # Every weight of `fast` is trained, so it needs nothing from the hub.
    network = NETWORKS[tier](classes, pretrained=tier == "careful")
    load_weights(network, weights_path(folder, tier))
    return network
