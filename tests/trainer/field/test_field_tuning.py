import numpy as np
import pytest

keras = pytest.importorskip("keras")

from cottonscout_trainer.field.frames import Frames  # noqa: E402
from cottonscout_trainer.field.settings import Stage  # noqa: E402
from cottonscout_trainer.field.tuning import tune  # noqa: E402
from cottonscout_trainer.mask_loss import mask_loss, mask_target  # noqa: E402

STAGE = Stage(rounds=3, learning_rate=0.05, frames=32, batch=8, backbone_rate=0)


def tuned(folder, stop_at=None):
    keras.utils.set_random_seed(0)
    image = keras.Input((4, 4, 3))
    pooled = keras.layers.GlobalAveragePooling2D()(keras.layers.Rescaling(1 / 128, -1)(image))
    hidden = keras.layers.Dense(4, name="block0")(pooled)
    model = keras.Model(image, {"logits": keras.layers.Dense(2, name="logits")(hidden)})
    before = model.get_layer("block0").get_weights()

    def render(number):
        if number == stop_at:
            raise KeyboardInterrupt
        bright = np.random.default_rng(number).integers(0, 2, 32)
        images = np.broadcast_to(200 * bright[:, None, None, None], (32, 4, 4, 3)).astype(np.uint8, order="C")
        return Frames(bright, bright < 0, [images], None)

    folder.mkdir(exist_ok=True)
    curves = tune(model, STAGE, folder / "stage", render, lambda f: {"logits": np.eye(2)[f.rows]}, dict)
    assert np.allclose(before[0], model.get_layer("block0").get_weights()[0], atol=0.01)
    return model, curves


def test_an_interrupted_stage_ends_as_an_unbroken_one_does(tmp_path):
    whole, curves = tuned(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        tuned(tmp_path / "broken", stop_at=2)
    resumed, resumed_curves = tuned(tmp_path / "broken", stop_at=0)

    assert curves["loss"][-1] < curves["loss"][0]
    assert resumed_curves["loss"] == pytest.approx(curves["loss"])
    for ours, theirs in zip(resumed.get_weights(), whole.get_weights(), strict=True):
        assert np.allclose(ours, theirs, atol=1e-6)


def test_the_mask_loss_ignores_what_was_not_marked():
    target = mask_target(np.array([[0, 1], [1, 1]], np.uint8), "leaf")[None]
    right = np.float32(20) * target.clip(0) - 10
    anything = right.copy()
    anything[..., 1] = 10
    assert float(mask_loss(target, anything)) == pytest.approx(float(mask_loss(target, right)))
    assert float(mask_loss(target, right)) < 0.01 < 1 < float(mask_loss(target, -right))
