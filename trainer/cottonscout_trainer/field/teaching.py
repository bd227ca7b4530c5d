"""Both tiers from hub weights: a segmenter labels masks, `careful` is tuned, and it teaches `fast`."""

from collections.abc import Callable, Sequence

import keras
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from cottonscout_trainer.field.frames import NO_PHOTO, Frames, View
from cottonscout_trainer.field.heads import Floats
from cottonscout_trainer.field.networks import SIZES, careful_network, fast_network, only_outputs
from cottonscout_trainer.field.settings import Stage
from cottonscout_trainer.field.stock import Kind
from cottonscout_trainer.field.tuning import Targets, tune
from cottonscout_trainer.field.weights import load_weights, save_weights, weights_path
from cottonscout_trainer.field.workshop import Workshop

CAREFUL_VIEW = View(SIZES["careful"], closer=0.7)
FAST_VIEW = View(SIZES["fast"], closer=0.1)

# The shares of a round: healthy leaves with added lesions, each `Kind` in turn, and bare ground.
_SEGMENTING = (0.2, 0.25, 0.03, 0.44, 0.06, 0.02)
_CLASSIFYING = (0.06, 0.6, 0.02, 0.21, 0.08, 0.03)
_HEADS = ("logits", "mask", "presence", "any_leaf")


def teach(shop: Workshop) -> None:
    """Leaves both tiers' weights in the job's work folder. A stage that is there is not run again."""
    work, classes = shop.job.work, len(shop.job.train.classes)
    careful = careful_network(classes, pretrained=True)
    if weights_path(work, "careful").exists():
        load_weights(careful, weights_path(work, "careful"))
    else:
        _tune_careful(shop, careful)
        save_weights(careful, weights_path(work, "careful"))
    shop.label_masks(careful)
    fast = fast_network(classes, pretrained=True)
    _distil_fast(shop, fast, careful)
    save_weights(fast, weights_path(work, "fast"))


def _tune_careful(shop: Workshop, network: keras.Model) -> None:
    blocks = [layer for layer in network.layers if layer.name.startswith("block") and layer.trainable]
    published = [block.get_weights() for block in blocks]
    _tune_segmenter(shop, network)
    shop.label_masks(network)
    # The decoder carries over; the backbone starts again, and from a fitted head, so that it moves little.
    for block, weights in zip(blocks, published, strict=True):
        block.set_weights(weights)
    rows, embeddings = shop.embed(network, CAREFUL_VIEW, shop.labelled_rows(), shop.settings.head_frames)
    targets = shop.earn_targets(network, rows, embeddings)
    np.save(shop.job.work / "targets.npy", targets)
    shop.fit_classes(network, embeddings, targets[rows])
    stage = shop.settings.careful
    tune(
        only_outputs(network, *_HEADS),
        stage,
        shop.job.work / "careful",
        _renderer(shop, stage, _CLASSIFYING, [CAREFUL_VIEW]),
        lambda frames: _targets(shop, frames, targets),
        lambda: _validate(shop, network),
    )
    rows, embeddings = shop.embed(network, CAREFUL_VIEW, shop.labelled_rows(), shop.settings.head_frames)
    shop.fit_familiarity(network, embeddings, targets[rows])


def _tune_segmenter(shop: Workshop, network: keras.Model) -> None:
    done = shop.job.work / "segmenter.safetensors"
    if done.exists():
        load_weights(network, done)
        return
    stage = shop.settings.segmenter
    render = _renderer(shop, stage, _SEGMENTING, [View(SIZES["careful"], closer=0.4)], outlined_only=True)
    tune(
        only_outputs(network, "mask"), stage, done.with_suffix(""), render, lambda f: {"mask": f.masks}, dict
    )
    save_weights(network, done)


def _distil_fast(shop: Workshop, network: keras.Model, teacher: keras.Model) -> None:
    targets = np.load(shop.job.work / "targets.npy")
    centre = teacher.get_layer("centre").get_weights()[0]
    mimic = keras.layers.Dense(len(centre), name="mimic", dtype="float32")(network.output["embedding"])
    student = keras.Model(network.input, {name: network.output[name] for name in _HEADS} | {"mimic": mimic})

    def label(frames: Frames) -> Targets:
        logits, embeddings = shop.predict(teacher, frames.images[1], "logits", "embedding")
        known = _targets(shop, frames, targets)
        taught = softmax(logits, axis=1) * known["logits"].sum(1, keepdims=True)
        return known | {"logits": (known["logits"] + taught) / 2, "mimic": embeddings - centre}

    stage = shop.settings.fast
    render = _renderer(shop, stage, _CLASSIFYING, [FAST_VIEW, View(SIZES["careful"], closer=1)])
    tune(student, stage, shop.job.work / "fast", render, label, lambda: _validate(shop, network))


def _renderer(
    shop: Workshop, stage: Stage, shares: Sequence[float], views: Sequence[View], outlined_only: bool = False
) -> Callable[[int], Frames]:
    stock = shop.stock
    pools = [np.flatnonzero(stock.healthy & stock.cuttable), *(stock.rows(kind) for kind in Kind)]
    if outlined_only:
        pools = [pool[stock.given[pool, 0] | (stock.given[pool, 1] & ~stock.healthy[pool])] for pool in pools]
    chances = np.array(shares) * [*(len(pool) > 0 for pool in pools), True]

    def render(number: int) -> Frames:
        rng = np.random.default_rng([shop.job.seed, number, views[0].size, outlined_only])
        *counts, bare = rng.multinomial(stage.frames, chances / chances.sum())
        picked = [stock.pick(rng, pool, count) for pool, count in zip(pools, counts, strict=True) if count]
        rows = np.concatenate([*picked, np.full(bare, NO_PHOTO)])
        return shop.render(rng, rows, counts[0], views, slot=number % 2)

    return render


def _targets(shop: Workshop, frames: Frames, class_targets: Floats) -> Targets:
    kinds = np.where(frames.rows == NO_PHOTO, Kind.THING, shop.stock.kinds[frames.rows])
    crop = np.isin(kinds, (Kind.CROP, Kind.DRAWN))

    def column(flags: NDArray[np.bool_]) -> Floats:
        return flags[:, None].astype(np.float32)

    return {
        "logits": class_targets[frames.rows] * column(crop & ~frames.painted),
        "mask": frames.masks,
        "presence": column(crop),
        "any_leaf": column(kinds != Kind.THING),
    }


def _validate(shop: Workshop, network: keras.Model) -> dict[str, float]:
    likeliest = shop.predict_val(network, "logits").argmax(1)
    return {"val_accuracy": float(shop.job.val.allowed()[np.arange(len(likeliest)), likeliest].mean())}
