"""Gradient descent in rounds of freshly rendered frames, with a checkpoint after each."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray
from tqdm import tqdm

from cottonscout.drafts import replacing
from cottonscout.photos import Pixels
from cottonscout_trainer.field.frames import MASK_FULL, Frames, turned
from cottonscout_trainer.field.settings import Stage
from cottonscout_trainer.mask_loss import mask_loss

Targets = dict[str, NDArray]
Curves = dict[str, list[float]]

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

        def pictures(source: NDArray) -> NDArray:
            return np.stack([turned(source[frame], turn) for frame, turn in zip(chosen, turns, strict=True)])

        targets = {k: pictures(v) if v.ndim == 4 else v[chosen] for k, v in self._targets.items()}
        images = pictures(self._images)
        # A frozen backbone's patches are an input. Turning their grid stands in for running it again.
        return (images, targets.pop("patches")) if "patches" in targets else images, targets


def tune(
    model: keras.Model,
    stage: Stage,
    checkpoint: Path,
    render: Callable[[int], Frames],
    label: Callable[[Frames], Targets],
    validate: Callable[[], dict[str, float]],
) -> Curves:
    """Train every output of `model`, going on from `checkpoint` if an earlier run left one."""
    model.compile(
        StagedAdamW(stage),
        loss={name: _LOSSES[name][0] for name in model.output},
        loss_weights={name: _LOSSES[name][1] for name in model.output},
    )
    model.optimizer.build(model.trainable_variables)
    log = checkpoint.with_suffix(".json")
    curves: Curves = json.loads(log.read_text()) if log.exists() else {}
    done = len(curves.get("loss", ()))

    def state(rounds: int) -> Path:
        return checkpoint.with_suffix(f".{rounds}.weights.h5")

    if done:
        model.load_weights(state(done))
    with (
        ThreadPoolExecutor(1) as renderer,
        tqdm(desc=f"Training {checkpoint.name}", total=stage.rounds, initial=done, unit="round") as bar,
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
            for name, value in figures.items():
                curves.setdefault(name, []).append(value)
            # The log names the newest whole state, so it is replaced after that is written.
            model.save_weights(state(number + 1))
            with replacing(log) as draft:
                draft.write_text(json.dumps(curves))
            state(number).unlink(missing_ok=True)
            bar.set_postfix(
                {k: f"{v:.3f}" for k, v in figures.items() if k.startswith(("loss", "val"))}, False
            )
            bar.update()
    return curves
