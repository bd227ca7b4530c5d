import keras
import numpy as np
import pytest
from msgspec.structs import replace

from cottonscout_trainer import heads, tuning
from cottonscout_trainer.heads import HeadSettings, Rows, head_layers, train_heads
from cottonscout_trainer.losses import class_loss
from cottonscout_trainer.search import Range, SearchSettings

SMALL = HeadSettings(units=16, learning_rate=0.02, epochs=6, focal_gamma=2.0)


def blobs(count, seed):
    classes = np.arange(count) % 3
    features = np.random.default_rng(seed).normal(size=(count, 12)) + 5 * np.eye(3, 12)[classes]
    return Rows(features.astype(np.float32), np.eye(3, dtype=bool)[classes])


TRAIN, VAL = blobs(97, 0), blobs(30, 1)


@pytest.mark.parametrize(
    ("settings", "optimiser"),
    [
        (SMALL, lambda: keras.optimizers.AdamW(0.02, weight_decay=0.1)),
        (
            replace(SMALL, optimiser="sgd", activation="swish", focal_gamma=0.0),
            lambda: keras.optimizers.SGD(0.02, 0.9, weight_decay=0.1),
        ),
    ],
)
def test_trains_and_exports_what_keras_would_from_the_same_start(settings, optimiser):
    settings = replace(settings, dropout=0.0, batch_size=97, weight_decay=0.1)
    [head] = train_heads(TRAIN, VAL, [settings])
    twin = keras.Sequential([keras.Input((12,)), *head_layers(settings, 3)])
    start = heads._initial(12, 16, 3, np.random.default_rng(0))
    twin.set_weights([*start[:4], *start[6:], *start[4:6]])
    twin.compile(optimiser(), lambda allowed, logits: class_loss(allowed, logits, settings.focal_gamma))
    scaled = (TRAIN.features - head.mean) / head.spread
    losses = [twin.train_on_batch(scaled, TRAIN.allowed) for _ in range(settings.epochs)]

    assert head.curves["loss"][0] == pytest.approx(losses[0], rel=1e-4)
    assert head.val_logits == pytest.approx(twin((VAL.features - head.mean) / head.spread).numpy(), abs=0.01)
    assert head.model()(VAL.features).numpy() == pytest.approx(head.val_logits, abs=1e-4)
    assert head.logits(VAL.features) == pytest.approx(head.val_logits, abs=1e-5)


def test_a_head_depends_on_its_settings_and_seed_but_not_its_company():
    [alone] = train_heads(TRAIN, VAL, [SMALL])
    wide, together, undropped = train_heads(
        TRAIN, VAL, [replace(SMALL, units=40), SMALL, replace(SMALL, dropout=0.0)]
    )
    assert alone.val_accuracy > 0.9
    assert wide.weights[0].shape == (12, 40)
    assert together.val_logits == pytest.approx(alone.val_logits, abs=1e-5)
    assert undropped.curves["loss"][-1] < alone.curves["loss"][-1]
    assert train_heads(TRAIN, VAL, [SMALL], seed=1)[0].val_loss != alone.val_loss


def test_stops_early_and_keeps_the_best_epoch():
    contrary = Rows(VAL.features, np.roll(VAL.allowed, 1, 1))
    [head] = train_heads(TRAIN, contrary, [replace(SMALL, epochs=50, patience=2)])
    losses = head.curves["val_loss"]
    assert len(losses) == np.argmin(losses) + 3 < 50
    assert np.mean(class_loss(contrary.allowed, head.logits(VAL.features), 2.0)) == pytest.approx(min(losses))


def test_learns_a_class_that_only_partial_labels_point_to():
    allowed = TRAIN.allowed.copy()
    third = np.flatnonzero(allowed[:, 2])
    allowed[third, np.arange(len(third)) % 2] = True
    [head] = train_heads(Rows(TRAIN.features, allowed), VAL, [replace(SMALL, epochs=20)])
    assert head.val_accuracy > 0.9


@pytest.mark.parametrize("gamma", [0.0, 0.5, 2.0])
def test_class_loss_is_focal_on_the_allowed_probability(gamma):
    logits = np.log(np.tile(np.float32([0.5, 0.3, 0.2]), (4, 1)))
    allowed = np.array([[1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 0]], bool)
    expected = [-((1 - chance) ** gamma) * np.log(chance) for chance in (0.5, 0.3, 0.8, 1)]
    assert class_loss(allowed, logits, gamma).numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("method", ["ga", "pso"])
def test_tuning_resumes_only_for_the_same_rows(method, tmp_path, monkeypatch):
    def tune(train):
        space, search = {"learning_rate": Range(1e-6, 0.1, "log")}, SearchSettings(method, 4, 2)
        return tuning.tune_heads(train, VAL, replace(SMALL, epochs=2), space, search, 0, tmp_path)

    result = tune(TRAIN)
    assert result.trials[0].error < result.trials[-1].error
    monkeypatch.setattr(tuning, "train_heads", lambda *_: 1 / 0)
    assert tune(TRAIN) == result
    with pytest.raises(ZeroDivisionError):
        tune(blobs(97, 2))
