import keras
import numpy as np
import pytest

from cottonscout_trainer.features import FeatureCache

PICTURES = np.random.default_rng(0).integers(0, 256, (40, 4, 4, 3), np.uint8)


def network(seed):
    layer = keras.layers.Conv2D(2, 3, kernel_initializer=keras.initializers.GlorotUniform(seed))
    return keras.Sequential([keras.Input((4, 4, 3)), layer], name="tiny")


def test_each_picture_is_run_once_even_across_an_interruption(tmp_path, monkeypatch):
    ran, uncached = [], FeatureCache.uncached
    monkeypatch.setattr(
        FeatureCache, "uncached", lambda self, batch: ran.extend(batch) or uncached(self, batch)
    )

    def interrupted():
        yield from PICTURES[:20]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        FeatureCache(network(0), tmp_path).features(interrupted())
    assert ran
    again = np.concatenate([PICTURES[::-1], PICTURES[:3]])
    features = FeatureCache(network(0), tmp_path).features(again)
    assert len(ran) == len(PICTURES)
    assert features == pytest.approx(network(0)(again).numpy(), rel=1e-3, abs=1e-3)


def test_other_weights_do_not_share_features(tmp_path):
    first, second = (FeatureCache(network(seed), tmp_path).features(PICTURES[:2]) for seed in (0, 1))
    assert not np.allclose(first, second)
