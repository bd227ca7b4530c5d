"""A compiled model's state and curves on disk, so that an interrupted fit goes on where it stopped."""

import json
from collections.abc import Mapping
from pathlib import Path

import keras

from cottonscout.drafts import replacing

Curves = dict[str, list[float]]


class Checkpoint:
    """Its files are named after `stem`. Making it loads the last whole state, if there is one."""

    def __init__(self, model: keras.Model, stem: Path) -> None:
        self._model, self._stem, self._log = model, stem, stem.with_suffix(".json")
        stem.parent.mkdir(parents=True, exist_ok=True)
        model.optimizer.build(model.trainable_variables)
        self.curves: Curves = json.loads(self._log.read_text()) if self._log.exists() else {"loss": []}
        if self.done:
            model.load_weights(self._state(self.done))

    @property
    def done(self) -> int:
        """How many times it has been saved."""
        return len(self.curves["loss"])

    def save(self, figures: Mapping[str, float]) -> None:
        """`figures` must hold `loss`."""
        for name, value in figures.items():
            self.curves.setdefault(name, []).append(value)
        self._model.save_weights(self._state(self.done))
        # The log moves last and at once, so it only ever names a whole state.
        with replacing(self._log) as draft:
            draft.write_text(json.dumps(self.curves))
        self._state(self.done - 1).unlink(missing_ok=True)

    def _state(self, number: int) -> Path:
        return self._stem.with_suffix(f".{number}.weights.h5")
