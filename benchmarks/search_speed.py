"""The genetic search against one Keras `fit` for each individual that it tries.

python benchmarks/search_speed.py ../shared/data/cotton --source dhamur

Both sides get the same features, layers, loss, batch size and epochs, and validate after each epoch.
Keras is timed on a sample of the individuals, and is charged only for the distinct ones.
"""

import argparse
import tempfile
import time
from pathlib import Path

import keras
import numpy as np
from msgspec.structs import asdict, replace

from cottonscout_trainer.cache import cache_folder
from cottonscout_trainer.data.reading import read_dataset
from cottonscout_trainer.features import FeatureCache
from cottonscout_trainer.heads import head_layers
from cottonscout_trainer.losses import class_loss
from cottonscout_trainer.oversampling import smote
from cottonscout_trainer.recipes.hybrid_ga import Settings, feature_rows, joined_backbones
from cottonscout_trainer.tuning import tune_heads, with_values


def keras_seconds(train, val, head):
    features, val_features = train.features.astype(np.float32), val.features.astype(np.float32)
    start = time.perf_counter()
    model = keras.Sequential([keras.Input(features.shape[1:]), *head_layers(head, train.allowed.shape[1])])
    model.compile(
        keras.optimizers.Adam(head.learning_rate),
        lambda allowed, logits: class_loss(allowed, logits, head.focal_gamma),
        metrics=["categorical_accuracy"],
    )
    model.fit(
        features, train.allowed, head.batch_size, head.epochs, 0, validation_data=(val_features, val.allowed)
    )
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="labelled photos with train and val splits")
    parser.add_argument("--source", action="append", default=[])
    parser.add_argument("--generations", type=int, default=Settings().search.generations)
    parser.add_argument("--sample", type=int, default=8, help="how many Keras fits to time")
    arguments = parser.parse_args()

    settings = Settings()
    dataset = read_dataset(arguments.data, sources=arguments.source)
    cache = FeatureCache(joined_backbones(settings.size), cache_folder())
    train = smote(feature_rows(cache, dataset.split("train"), settings, settings.copies))
    val = feature_rows(cache, dataset.split("val"), settings)
    # The backbones' many objects would slow the garbage collector, and so Keras's tracing.
    del cache
    keras.backend.clear_session()
    head = replace(settings.head, epochs=settings.search_epochs)
    search = replace(settings.search, generations=arguments.generations)

    with tempfile.TemporaryDirectory() as work:
        start = time.perf_counter()
        trials = tune_heads(train, val, head, asdict(settings.ranges), search, 0, Path(work)).trials
        ours = time.perf_counter() - start
    print(
        f"{len(train.allowed)} rows, {len(trials)} individuals, {head.epochs} epochs: {ours:.1f} s",
        flush=True,
    )

    keras_seconds(train, val, replace(head, epochs=1))  # Keras's first fit pays for imports.
    sample = np.random.default_rng(0).choice(len(trials), arguments.sample, replace=False)
    seconds = [keras_seconds(train, val, with_values(head, trials[index].values)) for index in sample]
    theirs = np.mean(seconds) * len(trials)
    print(
        f"Keras: {np.mean(seconds):.2f} s a fit ({min(seconds):.2f} to {max(seconds):.2f}), so {theirs:.0f} s"
    )
    print(f"{theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
