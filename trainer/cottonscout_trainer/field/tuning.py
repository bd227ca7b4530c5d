"""Gradient descent in rounds of freshly rendered frames, with a checkpoint after each."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray
from tqdm import tqdm

from cottonscout.photos import Pixels
from cottonscout_trainer.checkpoint import Checkpoint, Curves
from cottonscout_trainer.field.frames import MASK_FULL, Frames, turned
from cottonscout_trainer.field.settings import Stage
from cottonscout_trainer.mask_loss import mask_loss

Targets = dict[str, NDArray]

_PRETRAINED = ("block", "conv_stem", "bn1")
_WARM_UP = 0.06


def _class_loss(target: Any, logits: Any) -> Any:
    """A frame whose target is all zeros adds nothing."""
    return -ops.sum(target * ops.log_softmax(logits), -1)


def _mask_loss(target: Any, logits: Any) -> Any:
    return mask_loss(ops.cast(target, "float32") / MASK_FULL, logits)


# Each output's loss and its weight.
_LOSSES = {
    "logits": (_class_loss, 1.0),
    "mask": (_mask_loss, 1.5),
    "presence": (keras.losses.BinaryCrossentropy(from_logits=True), 0.7),
    "any_leaf": (keras.losses.BinaryCrossentropy(from_logits=True), 0.3),
    "mimic": (keras.losses.CosineSimilarity(), 4.0),
}


class StagedAdamW(keras.optimizers.AdamW):
    """Moves the pretrained layers more slowly than the new ones."""

    def __init__(self, stage: Stage) -> None:
        steps = stage.rounds * stage.replays * max(1, stage.frames // stage.batch)
        warm_up = int(_WARM_UP * steps)
        schedule = keras.optimizers.schedules.CosineDecay(
            0.0, steps - warm_up, warmup_target=stage.learning_rate, warmup_steps=warm_up
        )
        super().__init__(schedule, weight_decay=stage.weight_decay, global_clipnorm=3.0)
        self.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
        self._backbone_rate = stage.backbone_rate

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        path = self._trainable_variables[self._get_variable_index(variable)].path
        share = self._backbone_rate if path.startswith(_PRETRAINED) else 1.0
        super().update_step(gradient, variable, share * learning_rate)


class _Batches(keras.utils.PyDataset):
    def __init__(self, images: Pixels, targets: Targets, stage: Stage, seed: int) -> None:
        super().__init__(workers=4)
        rng = np.random.default_rng(seed)
        batches = max(1, len(images) // stage.batch)
        order = [rng.permutation(len(images))[: batches * stage.batch] for _ in range(stage.replays)]
        self._order = np.reshape(order, (stage.replays * batches, -1))
        self._turns = rng.integers(0, 8, self._order.shape)
        self._images, self._targets = np.asarray(images), {k: np.asarray(v) for k, v in targets.items()}

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, index: int) -> tuple[Any, Targets]:
        chosen, turns = self._order[index], self._turns[index].tolist()
        if "patches" in self._targets:
            # A frozen backbone's patches are an input. Each holds where its edges lie, so none is turned.
            targets = {name: values[chosen] for name, values in self._targets.items()}
            return (self._images[chosen], targets.pop("patches")), targets

        def pictures(source: NDArray) -> NDArray:
            return np.stack([turned(source[frame], turn) for frame, turn in zip(chosen, turns, strict=True)])

        targets = {k: pictures(v) if v.ndim == 4 else v[chosen] for k, v in self._targets.items()}
        return pictures(self._images), targets


def tune(
    model: keras.Model,
    stage: Stage,
    stem: Path,
    render: Callable[[int], Frames],
    label: Callable[[Frames], Targets],
    validate: Callable[[], dict[str, float]],
) -> Curves:
    """Train every output of `model`, going on from the checkpoint at `stem` if there is one."""
    model.compile(
        StagedAdamW(stage),
        loss={name: _LOSSES[name][0] for name in model.output},
        loss_weights={name: _LOSSES[name][1] for name in model.output},
    )
    checkpoint = Checkpoint(model, stem)
    done = checkpoint.done
    with (
        ThreadPoolExecutor(1) as renderer,
        tqdm(desc=f"Training {stem.name}", total=stage.rounds, initial=done, unit="round") as bar,
    ):
        for number in range(done, stage.rounds):
            if number == done:
                coming = renderer.submit(render, number)
            frames = coming.result()
            if number + 1 < stage.rounds:
                coming = renderer.submit(render, number + 1)
            batches = _Batches(frames.images[0], label(frames), stage, number)
            history = model.fit(batches, shuffle=False, verbose=0).history
            figures = {name: float(values[0]) for name, values in history.items()} | validate()
            checkpoint.save(figures)
            bar.set_postfix(
                {k: f"{v:.3f}" for k, v in figures.items() if k.startswith(("loss", "val"))}, False
            )
            bar.update()
    return checkpoint.curves
