"""The model card's figures on what training never saw: folds, a source, a class, another crop.

    python benchmarks/field_left_out.py ../shared/data [--with-test]

The shipped heads have seen all of these, so each figure refits the `careful` tier's heads on its
frozen DINOv2-small, as a TFLite file, with the recipe's own camera effects, targets and calibration.
The leaf probe is fitted on the outlines of `PROBE_SOURCES`, which are never left out.
"""

import argparse
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import keras
import numpy as np
from scipy.special import expit, softmax
from sklearn.preprocessing import normalize
from tqdm import tqdm

from cottonscout.backends.litert import LiteRTNetwork
from cottonscout.engine import default_threads
from cottonscout.photos import read_photo
from cottonscout.preprocess import network_input
from cottonscout_trainer import calibration
from cottonscout_trainer.data.mask_file import read_mask
from cottonscout_trainer.data.reading import read_dataset, read_masks, read_negatives
from cottonscout_trainer.data.samples import Dataset
from cottonscout_trainer.data.splitting import grouped_folds, source_folds
from cottonscout_trainer.evaluation.bootstrap import Bootstrap
from cottonscout_trainer.evaluation.classes import score_classes
from cottonscout_trainer.field.camera_effects import degrade, relight
from cottonscout_trainer.field.frames import turned
from cottonscout_trainer.field.heads import (
    Scaler,
    earned_targets,
    fit_binary_head,
    fit_leaf_probe,
    fit_prototypes,
    fit_two_layers,
)
from cottonscout_trainer.field.inference import predict
from cottonscout_trainer.field.networks import HIDDEN_UNITS, PROTOTYPES, SIZES, careful_network, only_outputs
from cottonscout_trainer.field.scenes import as_taken
from cottonscout_trainer.field.settings import Settings
from cottonscout_trainer.field.stock import SIDE

WORK = Path(__file__).parents[1] / "build" / "benchmarks" / "field"
PENALTY = Settings().head_penalty
SIZE = SIZES["careful"]
FRAMES = {"dhamur": 11, "noon": 11}
"""Rendered frames of each photo, besides the photo itself. The large sources get one."""
PROBE_SOURCES = ("bracol", "medplant")


class Embeddings:
    """Of each photo as it is, and of frames rendered from it alone. Kept on disk, by source."""

    def __init__(self, dataset):
        self.plain, self.all = {}, {}
        self._outlined = [s for s in dataset.samples if s.source in PROBE_SOURCES and s.split == "train"][::3]
        for source in sorted({sample.source for sample in dataset.samples}):
            part = dataset.only(sample for sample in dataset.samples if sample.source == source)
            file = WORK / f"{source}.npy"
            if not file.exists():
                np.save(file, self._embed(part, source))
            for sample, rows in zip(part.samples, np.load(file), strict=True):
                self.plain[sample.path], self.all[sample.path] = rows[0], rows

    @cached_property
    def _network(self):
        from cottonscout_converters.tflite import to_tflite

        file = WORK / "dinov2.tflite"
        if not file.exists():
            network = careful_network(2, True)
            images = np.stack([network_input(read_photo(s.path), SIZE) for s in self._outlined])
            leaves = [cv2.resize(np.float32(read_mask(s.mask) > 0), (SIZE, SIZE)) for s in self._outlined]
            probe = fit_leaf_probe(predict(network, images, 16, "patches")[0], leaves, PENALTY)
            network.get_layer("leaf_probe").set_weights(probe)
            file.write_bytes(to_tflite(only_outputs(network, "embedding"), "dynamic"))
        return LiteRTNetwork(file, default_threads())

    def _embed(self, part, source):
        count = FRAMES.get(source, 1) if part.samples[0].allowed else 0
        embedded = []
        for row, sample in enumerate(tqdm(part.samples, source)):
            photo, rng = read_photo(sample.path), np.random.default_rng(row)
            square = cv2.resize(photo, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
            images = [network_input(photo, SIZE)]
            # No swapped backgrounds: they would show a fit parts of the photos that are left out of it.
            for _ in range(count):
                scene = as_taken(rng, square, square, photo.shape[1] / photo.shape[0])
                images.append(turned(degrade(rng, relight(rng, scene.render(SIZE)[0])), int(rng.integers(8))))
            embedded.append([self._network.run(image)["embedding"] for image in images])
        return np.array(embedded)

    def of_photos(self, samples):
        return np.array([self.plain[sample.path] for sample in samples])

    def of_frames(self, samples):
        parts = [self.all[sample.path] for sample in samples]
        return np.repeat(np.arange(len(parts)), [len(part) for part in parts]), np.vstack(parts)


@dataclass
class Refit:
    embeddings: Embeddings
    train: Dataset
    val: Dataset

    def __post_init__(self):
        rows, self.frames = self.embeddings.of_frames(self.train.samples)
        val = self.embeddings.of_photos(self.val.samples), self.val.allowed()
        self.targets = earned_targets(self.frames, rows, self.train.allowed(), val, PENALTY)[rows]
        keras.utils.set_random_seed(0)
        self.scaler = Scaler.of(self.frames)
        self.hidden, self.head = fit_two_layers(self.scaler(self.frames), self.targets, HIDDEN_UNITS)
        single = val[1].sum(1) == 1
        self.temperature = calibration.fit_temperature(self._logits(val[0][single]), val[1][single])

    def _logits(self, embeddings):
        return self.head.logits(self.hidden.logits(self.scaler(embeddings)).clip(0))

    def probabilities(self, samples):
        return softmax(self._logits(self.embeddings.of_photos(samples)) / self.temperature, axis=1)

    @cached_property
    def _prototypes(self):
        return fit_prototypes(self.scaler(self.frames), self.targets, PROTOTYPES, 0)

    def _familiarity(self, samples):
        cosines = normalize(self.scaler(self.embeddings.of_photos(samples))) @ self._prototypes
        by_class = cosines.reshape(len(samples), -1, PROTOTYPES).max(2)
        return by_class[np.arange(len(samples)), self.probabilities(samples).argmax(1)]

    def diagnosed(self, samples):
        healthy = np.array([info.healthy for info in self.val.classes])
        on_val, allowed = self.probabilities(self.val.samples), self.val.allowed()
        general, for_healthy = calibration.confidence_bars(on_val, allowed, healthy)
        familiar = calibration.familiarity_bar(self._familiarity(self.val.samples), on_val, allowed)
        given = self.probabilities(samples)
        sure = given.max(1) >= np.where(healthy[given.argmax(1)], for_healthy, general)
        return sure & (self._familiarity(samples) >= familiar)


def share(samples, flags):
    return Bootstrap([sample.group for sample in samples]).mean(flags)


def folds(embeddings, cotton, source):
    part = cotton.only(sample for sample in cotton.samples if sample.source == source)
    held, probabilities = [], []
    for fold in grouped_folds(part, 5):
        held += fold.held.samples
        probabilities.append(Refit(embeddings, fold.train, fold.val).probabilities(fold.held.samples))
    accuracy = score_classes(part.only(held), np.vstack(probabilities)).accuracy
    print(f"Grouped 5-fold on {source}: {accuracy} of {accuracy.count}")


def sources(embeddings, cotton):
    for fold in source_folds(cotton):
        if fold.name in FRAMES:
            continue
        refit, held = Refit(embeddings, fold.train, fold.val), fold.held
        given = refit.probabilities(held.samples)
        wrong = refit.diagnosed(held.samples) & ~held.allowed()[np.arange(len(given)), given.argmax(1)]
        print(
            f"Without {fold.name}: healthy or not, balanced {score_classes(held, given).healthy_or_not}; "
            f"diagnosed wrongly {share(held.samples, wrong)}"
        )


def classes(embeddings, cotton):
    for info in cotton.classes:
        if info.healthy:
            continue
        # A partial label may hide the class, so those photos are left out too.
        rest = Dataset(
            tuple(other for other in cotton.classes if other != info),
            tuple(sample for sample in cotton.samples if info.name not in sample.allowed),
        )
        held = [sample for sample in cotton.samples if sample.allowed == {info.name}]
        diagnosed = Refit(embeddings, rest.split("train"), rest.split("val")).diagnosed(held)
        print(f"Never taught {info.name}: diagnosed {share(held, diagnosed)} of {len(held)}")


def crops(embeddings, cotton, others):
    train, val = cotton.split("train"), cotton.split("val")
    refit = Refit(embeddings, train, val)
    for source in ("ibean", "potato"):
        negatives = embeddings.of_photos([s for s in others if s.source != source and s.split == "train"])
        both = np.vstack([negatives, refit.frames])
        head = fit_binary_head(both, np.arange(len(both)) >= len(negatives), PENALTY)
        held = [sample for sample in others if sample.source == source]
        on_val, on_held = (
            expit(head.logits(embeddings.of_photos(samples))[:, 0]) for samples in (val.samples, held)
        )
        bar = calibration.presence_bar(on_val, checked=True)
        diagnosed = (on_held >= bar) & refit.diagnosed(held)
        print(
            f"Never shown {source}: diagnosed {share(held, diagnosed)} of {len(held)}; "
            f"val cotton refused {share(val.samples, on_val < bar)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--with-test", action="store_true", help="add the test rows, for a final table")
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    cotton = read_dataset(arguments.data / "cotton")
    others = read_masks(arguments.data / "masks/labels.csv") + read_negatives(arguments.data / "not-cotton")
    embeddings = Embeddings(cotton.only(cotton.samples + others))
    if not arguments.with_test:
        cotton = cotton.only(sample for sample in cotton.samples if sample.split != "test")
        others = [sample for sample in others if sample.split != "test"]
    for source in FRAMES:
        folds(embeddings, cotton, source)
    sources(embeddings, cotton)
    classes(embeddings, cotton)
    crops(embeddings, cotton, others)


if __name__ == "__main__":
    main()
