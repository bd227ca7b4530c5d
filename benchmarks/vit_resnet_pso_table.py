"""The grouped 5-fold rows of docs/vit-resnet-pso.md. It resumes where it stopped.

python benchmarks/vit_resnet_pso_table.py ../shared/data

It first writes the two tables from which `cottonscout train` makes the other rows.
"""

import csv
import functools
import sys
from pathlib import Path
from typing import get_args

import numpy as np
from msgspec.structs import replace

from cottonscout.backends.litert import LiteRTNetwork
from cottonscout_converters.tflite import to_tflite
from cottonscout_trainer.cache import cache_folder
from cottonscout_trainer.data.reading import read_dataset, read_masks
from cottonscout_trainer.data.splitting import grouped_folds
from cottonscout_trainer.ensemble import ensemble
from cottonscout_trainer.evaluation.bootstrap import Bootstrap
from cottonscout_trainer.features import FeatureCache
from cottonscout_trainer.head_graph import Activation
from cottonscout_trainer.heads import train_heads
from cottonscout_trainer.recipes import Job
from cottonscout_trainer.recipes.vit_resnet_pso import Settings, best_heads, tune_and_freeze, whole_graph
from cottonscout_trainer.toml_file import read_settings
from cottonscout_trainer.two_stage.classifier import Segmented, feature_rows
from cottonscout_trainer.two_stage.lessons import gather_lessons
from cottonscout_trainer.two_stage.preparation import read_input
from cottonscout_trainer.two_stage.segmenter import train_segmenter

WORK = Path(__file__).parents[1] / "build" / "benchmarks" / "vit-resnet-pso"
SEED = 0
SETTINGS = read_settings(Path(__file__).with_name("vit_resnet_pso.toml"), Settings())
WHOLE = "whole recipe"
# SGD needs a larger step than AdamW; these are Keras's defaults for the two.
PLAIN_HEADS = {
    "one head, plain AdamW": SETTINGS.head,
    "one head, plain SGD": replace(SETTINGS.head, optimiser="sgd", learning_rate=0.01),
} | {
    f"one head, plain AdamW, {name}": replace(SETTINGS.head, activation=name) for name in get_args(Activation)
}
NETWORKS = {
    "without the mask": replace(SETTINGS.classifier, use_mask=False),
    "without the mask, ResNet not tuned": replace(
        SETTINGS.classifier, use_mask=False, schedule=replace(SETTINGS.classifier.schedule, epochs=0)
    ),
}


def write_masks(data):
    """Other crops' masks and cotton's outlines in one table, which `cottonscout train --masks` reads too."""
    cotton = read_dataset(data / "cotton" / "labels.csv")
    masked = [*read_masks(data / "masks" / "labels.csv"), *(each for each in cotton.samples if each.mask)]
    rows = [(s.path.resolve(), s.mask.resolve(), s.marks, s.source, s.split, s.group) for s in masked]
    WORK.mkdir(parents=True, exist_ok=True)
    with (WORK / "masks.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("path", "mask", "marks", "source", "split", "group"), *rows])
    return tuple(each for each in masked if each.split != "test")


def write_four_class(data):
    """Its own split, with every tenth training photo as val and no regard to copies, as in the paper."""
    samples = read_dataset(data / "as-published" / "four-class").samples
    rows = [
        (s.path.resolve(), *s.allowed, "val" if s.split == "train" and not index % 10 else s.split)
        for index, s in enumerate(samples)
    ]
    with (WORK / "four-class.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("path", "label", "split"), *rows])


def fit_network(fold, job, settings, masks):
    frozen = tune_and_freeze(job, settings, masks)
    features = FeatureCache(frozen.classifier, job.work)
    return frozen, feature_rows(features, Segmented.by(masks, fold.held), settings.augmentation).features


def variants_of_the_heads(fold, job, segmenter):
    frozen, held = fit_network(fold, job, SETTINGS, FeatureCache(segmenter, job.cache))
    result, members = best_heads(frozen.train, frozen.val, SETTINGS, SEED, job.work)
    print(f"{fold.name}: {len(result.trials)} particles, {result.trials[0]}", file=sys.stderr)
    voters = ensemble(members, "weighted")
    logits = {
        WHOLE: voters(held),
        "majority vote": ensemble(members, "majority")(held),
        "one head, the swarm's best": members[0].logits(held),
    }
    heads = train_heads(frozen.train, frozen.val, list(PLAIN_HEADS.values()), SEED)
    logits |= {name: head.logits(held) for name, head in zip(PLAIN_HEADS, heads, strict=True)}
    file = job.work / "careful.tflite"
    file.write_bytes(to_tflite(whole_graph(segmenter, frozen.classifier, voters), "float16"))
    network = LiteRTNetwork(file, 1)
    return logits | {"converted": [network.run(read_input(s.path))["logits"] for s in fold.held.samples]}


def variant_of_the_network(name, fold, job, segmenter):
    settings = replace(SETTINGS, classifier=NETWORKS[name])
    frozen, held = fit_network(fold, job, settings, FeatureCache(segmenter, job.cache))
    _, members = best_heads(frozen.train, frozen.val, settings, SEED, job.work)
    return {name: ensemble(members, "weighted")(held)}


def saved(path, compute):
    if not path.exists():
        np.savez(path, **compute())
    return dict(np.load(path))


def report(folds, logits):
    held = folds[0].held.only(each for fold in folds for each in fold.held.samples)
    right = {}
    for name in logits[0]:
        likeliest = np.concatenate([each[name] for each in logits]).argmax(1)
        right[name] = held.allowed()[np.arange(len(likeliest)), likeliest]
    bootstrap = Bootstrap([each.group for each in held.samples])
    print(
        f"| Variant | Right of {len(held.samples)} | Accuracy | Points over the {WHOLE} |\n|---|---|---|---|"
    )
    for name, hits in right.items():
        gain = bootstrap.mean(hits.astype(float) - right[WHOLE]).text(unit="")
        print(f"| {name} | {hits.sum()} | {bootstrap.mean(hits)} | {gain} |")


def main(data):
    masks = write_masks(data)
    write_four_class(data)
    noon = read_dataset(data / "cotton" / "labels.csv", sources=["noon"])
    # One segmenter serves every fold, so it must have seen no photo of any of them.
    if {each.group for each in masks} & {each.group for each in noon.samples}:
        sys.exit("a noon photo has a copy among the masks")
    folds = grouped_folds(noon.only(each for each in noon.samples if each.split != "test"), 5, SEED)
    jobs = [Job(f.train, f.val, WORK / f.name, cache_folder(), SEED, masks, held_out=True) for f in folds]
    lessons = gather_lessons(jobs[0], SETTINGS.segmenter.most_masks)
    segmenter, _ = train_segmenter(
        lessons, SETTINGS.segmenter, SETTINGS.blur, SETTINGS.augmentation, SEED, cache_folder()
    )
    parts = {"heads": variants_of_the_heads}
    parts |= {name: functools.partial(variant_of_the_network, name) for name in NETWORKS}
    logits = [{} for _ in folds]
    for name, variants in parts.items():
        for fold, job, answers in zip(folds, jobs, logits, strict=True):
            answers |= saved(job.work / f"{name}.npz", functools.partial(variants, fold, job, segmenter))
    report(folds, logits)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
