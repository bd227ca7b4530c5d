"""Both tiers from hub weights. Each stage leaves a file in the job's work folder, and runs only once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import keras
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from cottonscout_trainer.field.frames import NO_PHOTO, Frames, View
from cottonscout_trainer.field.heads import Floats, Head, Scaler, fit_binary_head, fit_head
from cottonscout_trainer.field.inference import Embedder
from cottonscout_trainer.field.networks import SIZES, careful_network, fast_network, only_outputs
from cottonscout_trainer.field.outlines import mend_outlines
from cottonscout_trainer.field.settings import Stage
from cottonscout_trainer.field.stock import Kind
from cottonscout_trainer.field.tuning import Targets, tune
from cottonscout_trainer.field.weights import load_weights, save_weights, weights_path
from cottonscout_trainer.field.workshop import Workshop

CAREFUL_VIEW = View(SIZES["careful"], closer=0.7)
FAST_VIEW = View(SIZES["fast"], closer=0.1)

# The shares of a round: healthy leaves with added lesions, each `Kind` in turn, and bare ground.
_SEGMENTING = (0.2, 0.25, 0.03, 0.44, 0.06, 0.02)
_DECODING = (0.12, 0.45, 0.02, 0.31, 0.07, 0.03)
_CLASSIFYING = (0.06, 0.6, 0.02, 0.21, 0.08, 0.03)
_HEADS = ("logits", "mask", "presence", "any_leaf")


class Teacher(NamedTuple):
    """The frozen transformer with a linear head."""

    embedder: Embedder
    head: Head
    scaler: Scaler
    targets: Floats
    """Each photo's class target."""


def teach(shop: Workshop) -> None:
    segmenter = tune_segmenter(shop)
    shop.label_leaves(segmenter)
    teacher = fit_teacher(shop)
    fast = distil_fast(shop, segmenter, teacher)
    shop.label_leaves(fast)
    mend_outlines(shop, teacher.embedder)
    finish_fast(shop, fast)
    finish_careful(shop, teacher)


def tune_segmenter(shop: Workshop) -> keras.Model:
    """The `fast` network, trained on masks alone, to outline the leaves that have none."""
    network, file = fast_network(shop.classes, pretrained=True), shop.job.work / "segmenter.safetensors"
    if not file.exists():
        stage = shop.settings.segmenter
        render = _renderer(shop, stage, _SEGMENTING, [View(SIZES["fast"], closer=0.3)], outlined_only=True)
        tune(
            only_outputs(network, "mask"),
            stage,
            file.with_suffix(""),
            render,
            lambda f: {"mask": f.masks},
            dict,
        )
        save_weights(network, file)
    load_weights(network, file)
    return network


def fit_teacher(shop: Workshop) -> Teacher:
    network = careful_network(shop.classes, pretrained=True)
    shop.fit_leaf_probe(network, CAREFUL_VIEW)
    embedder = shop.embedder(network)
    embedded, targets_file = shop.job.work / "embedded-teacher.npz", shop.job.work / "targets.npy"
    if not targets_file.exists():
        rows, embeddings = shop.embed(embedder, CAREFUL_VIEW, shop.labelled_rows(), shop.settings.head_frames)
        np.savez(embedded, rows=rows, painted=rows < 0, embeddings=embeddings)
        np.save(targets_file, shop.earn_targets(embedder, rows, embeddings))
    saved, targets = dict(np.load(embedded)), np.load(targets_file)
    head = fit_head(saved["embeddings"], targets[saved["rows"]], shop.settings.head_penalty)
    return Teacher(embedder, head, Scaler.of(saved["embeddings"]), targets)


def distil_fast(shop: Workshop, segmenter: keras.Model, teacher: Teacher) -> keras.Model:
    """It sees the whole frame, and learns to give the embedding that the teacher gives of the leaf."""
    network = fast_network(shop.classes, pretrained=True)
    for layer in network.layers:
        if layer.name.startswith("mask"):
            layer.set_weights(segmenter.get_layer(layer.name).get_weights())
    embedder, head, scaler, targets = teacher
    mimic = keras.layers.Dense(len(scaler.centre), name="mimic")(network.output["embedding"])
    student = keras.Model(network.input, {name: network.output[name] for name in _HEADS} | {"mimic": mimic})

    def label(frames: Frames) -> Targets:
        embeddings, known = embedder(frames.images[1]), _targets(shop, frames.rows, frames.painted, targets)
        _keep(shop, frames, embeddings)
        taught = softmax(head.logits(embeddings), axis=1) * known["logits"].sum(1, keepdims=True)
        return known | {
            "logits": (known["logits"] + taught) / 2,
            "mask": frames.masks,
            "mimic": scaler(embeddings),
        }

    stage = shop.settings.fast
    render = _renderer(shop, stage, _CLASSIFYING, [FAST_VIEW, View(SIZES["careful"], closer=1)])
    tune(student, stage, shop.job.work / "fast", render, label, lambda: _validate(shop, network))
    return network


def finish_fast(shop: Workshop, network: keras.Model) -> None:
    """Train its mask decoder alone on the mended outlines."""
    stage, masks = shop.settings.fast_masks, only_outputs(network, "mask")
    for layer in network.layers:
        layer.trainable = layer.name.startswith("mask")
    render = _renderer(shop, stage, _DECODING, [FAST_VIEW])
    tune(masks, stage, shop.job.work / "fast_masks", render, lambda frames: {"mask": frames.masks}, dict)
    for layer in network.layers:
        layer.trainable = True  # Only such layers are saved.
    save_weights(network, weights_path(shop.job.work, "fast"))


def finish_careful(shop: Workshop, teacher: Teacher) -> None:
    """Train the mask decoder on the frozen transformer, then fit the heads on every frame it has embedded."""
    network, work, stage = teacher.embedder.network, shop.job.work, shop.settings.careful

    def label(frames: Frames) -> Targets:
        embeddings, patches = teacher.embedder.features(frames.images[0], "embedding", "patches")
        _keep(shop, frames, embeddings)
        return {"mask": frames.masks, "patches": patches}

    decoder = keras.Model((network.input, network.output["patches"]), {"mask": network.output["mask"]})
    tune(decoder, stage, work / "careful", _renderer(shop, stage, _DECODING, [CAREFUL_VIEW]), label, dict)

    parts = [dict(np.load(file)) for file in sorted(work.glob("embedded-*.npz"))]
    rows, painted, embeddings = (
        np.concatenate([p[k] for p in parts]) for k in ("rows", "painted", "embeddings")
    )
    known = _targets(shop, rows, painted, teacher.targets)
    labelled = known["logits"].any(1)
    shop.fit_careful_classes(network, embeddings[labelled], known["logits"][labelled])
    for name in ("presence", "any_leaf"):
        head = fit_binary_head(embeddings, known[name][:, 0] > 0, shop.settings.head_penalty)
        network.get_layer(name).set_weights(head)
    save_weights(network, weights_path(work, "careful"))


def _keep(shop: Workshop, frames: Frames, embeddings: Floats) -> None:
    """For the final heads, since embedding a frame costs far more than fitting on it."""
    file = shop.job.work / f"embedded-{frames.seed}"
    np.savez(file, rows=frames.rows, painted=frames.painted, embeddings=embeddings)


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


def _targets(
    shop: Workshop, rows: NDArray[np.intp], painted: NDArray[np.bool_], class_targets: Floats
) -> Targets:
    kinds = np.where(rows == NO_PHOTO, Kind.THING, shop.stock.kinds[rows])[:, None]
    crop = np.isin(kinds, (Kind.CROP, Kind.DRAWN))
    return {
        "logits": class_targets[rows] * (crop & ~painted[:, None]),
        "presence": crop.astype(np.float32),
        "any_leaf": (kinds != Kind.THING).astype(np.float32),
    }


def _validate(shop: Workshop, network: keras.Model) -> dict[str, float]:
    likeliest = shop.predict(network, shop.val_images(network), "logits").argmax(1)
    return {"val_accuracy": float(shop.job.val.allowed()[np.arange(len(likeliest)), likeliest].mean())}
