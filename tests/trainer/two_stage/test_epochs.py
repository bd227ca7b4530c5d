import keras
import numpy as np
import pytest

from cottonscout_trainer.two_stage.epochs import Schedule, train_epochs

INPUTS = np.random.default_rng(0).normal(size=(12, 3)).astype(np.float32)


def train(folder, interrupted_after=None):
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1, kernel_initializer="zeros")])
    batches = []

    def batch_of(rows, rng):
        if len(batches) == interrupted_after:
            raise KeyboardInterrupt
        batches.append(rows)
        return INPUTS[rows], INPUTS[rows].sum(1, keepdims=True)

    schedule = Schedule(epochs=4, learning_rate=0.1, batch_size=5)
    curves = train_epochs(
        model, keras.losses.mean_squared_error, batch_of, np.arange(12), schedule, 0, folder
    )
    return model.get_weights()[0], curves["loss"], len(batches)


def test_an_interrupted_run_ends_where_a_whole_one_does(tmp_path):
    weights, losses, steps = train(tmp_path / "whole")
    assert losses[-1] < losses[0] / 2
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", interrupted_after=7)
    resumed_weights, resumed_losses, resumed_steps = train(tmp_path / "broken")
    np.testing.assert_allclose(resumed_weights, weights, rtol=1e-5)
    assert resumed_losses == pytest.approx(losses)
    assert (steps, resumed_steps) == (12, 6)
