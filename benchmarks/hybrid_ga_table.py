"""The accuracy table of docs/hybrid-ga.md. It resumes where it stopped.

python benchmarks/hybrid_ga_table.py ../shared/data
"""

import argparse
import csv
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cottonscout_trainer.cache import cache_folder
from cottonscout_trainer.data.reading import read_dataset
from cottonscout_trainer.data.splitting import Fold, grouped_folds
from cottonscout_trainer.evaluation.bootstrap import Bootstrap
from cottonscout_trainer.features import FeatureCache
from cottonscout_trainer.oversampling import class_counts
from cottonscout_trainer.recipes.hybrid_ga import Settings, feature_rows, fit_heads, joined_backbones

WORK = Path(__file__).parents[1] / "build" / "benchmarks" / "hybrid-ga"
SEED = 0


def paper_folds(data):
    """Its train folder is split 80:20 by class with no regard to copies, and its other folder is the test."""
    published = read_dataset(data / "as-published" / "six-class")
    learning = published.split("train")
    _, val = train_test_split(
        learning.samples, test_size=0.2, stratify=learning.allowed().argmax(1), random_state=SEED
    )
    splits = dict.fromkeys(learning.samples, "train") | dict.fromkeys(val, "val")
    WORK.mkdir(parents=True, exist_ok=True)
    # `cottonscout train` can run the same protocol from this file.
    with (WORK / "six-class.csv").open("w", newline="") as file:
        rows = [(each.path.resolve(), *each.allowed, splits.get(each, "test")) for each in published.samples]
        csv.writer(file).writerows([("path", "label", "split"), *rows])
    dataset = read_dataset(WORK / "six-class.csv")
    return [Fold("published", dataset.split("train"), dataset.split("val"), dataset.split("test"))]


def dhamur_folds(data):
    dataset = read_dataset(data / "cotton" / "labels.csv", sources=["dhamur"])
    return grouped_folds(dataset.only(each for each in dataset.samples if each.split != "test"), 5, SEED)


def logits_of_each_variant(fold, cache):
    settings = Settings()
    train = feature_rows(cache, fold.train, settings, settings.copies)
    val, held = feature_rows(cache, fold.val, settings), feature_rows(cache, fold.held, settings)
    for smote, name in ((False, "no SMOTE"), (True, "SMOTE")):
        # On classes of equal size SMOTE adds nothing, so the heads would be the same.
        if not smote or np.ptp(class_counts(train)):
            heads = fit_heads(train, val, Settings(smote=smote), SEED, WORK)
        made = len(heads.balanced.allowed) - len(train.allowed)
        print(f"{fold.name}: {len(train.allowed)} + {made} rows, {heads.search.trials[0]}", file=sys.stderr)
        yield f"{name}, no search", heads.plain.logits(held.features)
        yield f"{name}, search", heads.final.logits(held.features)
    linear = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
    linear.fit(train.features.astype(np.float32), train.allowed.argmax(1))
    yield "logistic regression", linear.decision_function(held.features.astype(np.float32))


def report(folds, cache):
    answers = defaultdict(list)
    for fold in folds:
        for variant, logits in logits_of_each_variant(fold, cache):
            answers[variant] += logits.argmax(1).tolist()
    held = replace(folds[0].held, samples=tuple(each for fold in folds for each in fold.held.samples))
    right = {variant: held.allowed()[np.arange(len(top)), top] for variant, top in answers.items()}
    bootstrap = Bootstrap([each.group for each in held.samples])
    print(f"| Head | Right of {len(held.samples)} | Accuracy | Points over no SMOTE, no search |")
    print("|---|---|---|---|")
    for variant, hits in right.items():
        gain = bootstrap.mean(hits.astype(float) - right["no SMOTE, no search"]).text(unit="")
        print(f"| {variant} | {hits.sum()} | {bootstrap.mean(hits)} | {gain} |", flush=True)


def main():
    protocols = {"paper": paper_folds, "grouped": dhamur_folds}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--protocol", choices=protocols, action="append")
    arguments = parser.parse_args()
    cache = FeatureCache(joined_backbones(Settings().size), cache_folder())
    for protocol in arguments.protocol or protocols:
        print(f"\n{protocol}\n")
        report(protocols[protocol](arguments.data), cache)


if __name__ == "__main__":
    main()
