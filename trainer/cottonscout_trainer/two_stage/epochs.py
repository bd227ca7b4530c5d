"""Training a network epoch by epoch, so that an interrupted run goes on where it stopped."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import keras
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray
from tqdm import tqdm

from cottonscout_trainer.checkpoint import Checkpoint, Curves

Batch = tuple[Any, NDArray]


class Schedule(Struct, frozen=True, forbid_unknown_fields=True):
    epochs: Annotated[int, Meta(ge=0, le=10_000)]
    learning_rate: Annotated[float, Meta(gt=0, le=1)]
    """AdamW's peak, after a warm-up and before a cosine decay."""
    batch_size: Annotated[int, Meta(ge=1, le=1024)] = 8


def train_epochs(
    model: keras.Model,
    loss: Callable[[Any, Any], Any],
    batch_of: Callable[[Sequence[int], np.random.Generator], Batch],
    rows: NDArray[np.intp],
    schedule: Schedule,
    seed: int,
    folder: Path,
) -> Curves:
    """Each epoch shuffles `rows` into batches. `folder` must belong to this model, data and schedule."""
    steps = -(-len(rows) // schedule.batch_size)
    total = steps * schedule.epochs
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, max(1, total - total // 10), warmup_target=schedule.learning_rate, warmup_steps=total // 10
    )
    model.compile(keras.optimizers.AdamW(rate, global_clipnorm=1.0), loss, jit_compile=False)
    checkpoint = Checkpoint(model, folder / "epochs")

    def train_epoch(rng: np.random.Generator) -> Iterator[float]:
        for batch in np.array_split(rng.permutation(rows), steps):
            model.reset_metrics()
            yield float(model.train_on_batch(*batch_of(batch.tolist(), rng)))
            progress.update()

    label = f"Training the {model.name}"
    with tqdm(
        desc=label, total=total, initial=steps * checkpoint.done, unit="step", disable=None
    ) as progress:
        for epoch in range(checkpoint.done, schedule.epochs):
            checkpoint.save({"loss": sum(train_epoch(np.random.default_rng([seed, epoch]))) / steps})
    return checkpoint.curves
