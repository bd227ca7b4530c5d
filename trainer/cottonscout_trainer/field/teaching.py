"""Both tiers from hub weights. Each stage leaves a file in the job's work folder, and runs only once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import keras
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from cottonscout_trainer.field.frames import NO_PHOTO, Frames, View
from cottonscout_trainer.field.heads import Floats, Head, fit_binary_head
from cottonscout_trainer.field.inference import Embedder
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
    segmenter = tune_segmenter(shop)
    shop.label_leaves(segmenter)
    teacher, targets = fit_teacher(shop)
    if not weights_path(shop.job.work, "fast").exists():
        distil_fast(shop, segmenter, teacher, targets)
    tune_careful(shop, targets)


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


def fit_teacher(shop: Workshop) -> tuple[Embedder, Floats]:
    """Linear heads on the untuned transformer, and each photo's class target."""
    network, file = careful_network(shop.classes, pretrained=True), shop.job.work / "teacher.safetensors"
    embedder = shop.embedder(network)
    if not file.exists():
        rows, embeddings = shop.embed(embedder, CAREFUL_VIEW, shop.labelled_rows(), shop.settings.head_frames)
        targets = shop.earn_targets(embedder, rows, embeddings)
        np.save(file.with_suffix(".npy"), targets)
        shop.fit_classes(network, embeddings, targets[rows])
        shop.fit_familiarity(network, embeddings, targets[rows])
        others, negatives = shop.embed(
            embedder, CAREFUL_VIEW, shop.stock.rows(Kind.OTHER_LEAF, Kind.THING), 0
        )
        kinds, embeddings = (
            shop.stock.kinds[np.concatenate([rows, others])],
            np.vstack([embeddings, negatives]),
        )
        for name, flags in _presences(kinds).items():
            network.get_layer(name).set_weights(
                fit_binary_head(embeddings, flags, shop.settings.head_penalty)
            )
        save_weights(network, file)
    load_weights(network, file)
    return embedder, np.load(file.with_suffix(".npy"))


def distil_fast(shop: Workshop, segmenter: keras.Model, teacher: Embedder, targets: Floats) -> None:
    """It sees the whole frame, and learns to give the embedding that the teacher gives of the leaf."""
    network = fast_network(shop.classes, pretrained=True)
    for layer in network.layers:
        if layer.name.startswith("mask"):
            layer.set_weights(segmenter.get_layer(layer.name).get_weights())
    centre = teacher.network.get_layer("centre").get_weights()[0]
    head = Head(*teacher.network.get_layer("logits").get_weights())
    mimic = keras.layers.Dense(len(centre), name="mimic")(network.output["embedding"])
    student = keras.Model(network.input, {name: network.output[name] for name in _HEADS} | {"mimic": mimic})

    def label(frames: Frames) -> Targets:
        embeddings, known = teacher(frames.images[1]), _targets(shop, frames, targets)
        taught = softmax(head.logits(embeddings), axis=1) * known["logits"].sum(1, keepdims=True)
        return known | {"logits": (known["logits"] + taught) / 2, "mimic": embeddings - centre}

    stage = shop.settings.fast
    render = _renderer(shop, stage, _CLASSIFYING, [FAST_VIEW, View(SIZES["careful"], closer=1)])
    tune(student, stage, shop.job.work / "fast", render, label, lambda: _validate(shop, network))
    save_weights(network, weights_path(shop.job.work, "fast"))


def tune_careful(shop: Workshop, targets: Floats) -> None:
    """The teacher's last blocks and a decoder. Starting from fitted heads, the blocks need to move little."""
    with _precision(shop.settings.mixed_precision):
        trained = careful_network(shop.classes, pretrained=True)
    load_weights(trained, shop.job.work / "teacher.safetensors")
    stage = shop.settings.careful
    tune(
        only_outputs(trained, *_HEADS),
        stage,
        shop.job.work / "careful",
        _renderer(shop, stage, _CLASSIFYING, [CAREFUL_VIEW]),
        lambda frames: _targets(shop, frames, targets),
        lambda: _validate(shop, trained),
    )
    network = careful_network(shop.classes, pretrained=False)
    network.set_weights(trained.get_weights())
    extra = shop.settings.head_frames // 4
    rows, embeddings = shop.embed(shop.embedder(network), CAREFUL_VIEW, shop.labelled_rows(), extra)
    shop.fit_familiarity(network, embeddings, targets[rows])
    save_weights(network, weights_path(shop.job.work, "careful"))


@contextmanager
def _precision(mixed: bool) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_bfloat16" if mixed else before)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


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


def _presences(kinds: NDArray[np.int_]) -> dict[str, NDArray[np.bool_]]:
    return {"presence": np.isin(kinds, (Kind.CROP, Kind.DRAWN)), "any_leaf": kinds != Kind.THING}


def _targets(shop: Workshop, frames: Frames, class_targets: Floats) -> Targets:
    presences = _presences(np.where(frames.rows == NO_PHOTO, Kind.THING, shop.stock.kinds[frames.rows]))
    labelled = presences["presence"] & ~frames.painted
    return {
        "logits": class_targets[frames.rows] * labelled[:, None],
        "mask": frames.masks,
        **{name: flags[:, None].astype(np.float32) for name, flags in presences.items()},
    }


def _validate(shop: Workshop, network: keras.Model) -> dict[str, float]:
    likeliest = shop.predict(network, shop.val_images(network), "logits").argmax(1)
    return {"val_accuracy": float(shop.job.val.allowed()[np.arange(len(likeliest)), likeliest].mean())}
