"""New classes on the shipped networks. Only the heads change, so masks and refusal stay as they were."""

import keras
import numpy as np

import cottonscout_models
from cottonscout_trainer.field.heads import Floats, Head, fit_binary_head, fit_head
from cottonscout_trainer.field.networks import CLASS_LAYERS, NETWORKS
from cottonscout_trainer.field.stock import Kind
from cottonscout_trainer.field.teaching import CAREFUL_VIEW, FAST_VIEW
from cottonscout_trainer.field.weights import load_weights, save_weights, weights_path
from cottonscout_trainer.field.workshop import Workshop

_SAME_CROP_SHARE = 0.85
_FAST_FRAMES = 5
"""Times as many frames for `fast`, which embeds that much quicker."""


def refit(shop: Workshop) -> None:
    """Leaves both tiers' weights in the job's work folder."""
    job, frames = shop.job, shop.settings.head_frames
    networks = {
        tier: build(shop.classes, pretrained=job.held_out or tier == "careful")
        for tier, build in NETWORKS.items()
    }
    # The shipped model may have seen what a held-out fit is scored on.
    if not job.held_out:
        for tier, network in networks.items():
            load_weights(network, weights_path(cottonscout_models.BUNDLE, tier), skip=CLASS_LAYERS)
        shop.label_leaves(networks["fast"])

    targets = None
    for tier, view, extra in (("careful", CAREFUL_VIEW, frames), ("fast", FAST_VIEW, _FAST_FRAMES * frames)):
        network, embedder = networks[tier], shop.embedder(networks[tier])
        rows, embeddings = shop.embed(embedder, view, shop.labelled_rows(), extra)
        if targets is None:
            targets = shop.earn_targets(embedder, rows, embeddings)
            shop.fit_careful_classes(network, embeddings, targets[rows])
        else:
            network.get_layer("logits").set_weights(
                fit_head(embeddings, targets[rows], shop.settings.head_penalty)
            )
        others = shop.stock.rows(Kind.OTHER_LEAF, Kind.THING)
        negatives = shop.embed(embedder, view, others, 0)[1] if len(others) else None
        _refit_presence(network, embeddings, negatives, shop.settings.head_penalty)
        save_weights(network, weights_path(job.work, tier))


def _refit_presence(
    network: keras.Model, positives: Floats, negatives: Floats | None, penalty: float
) -> None:
    """Keep refusing all but the shipped crop if these photos are of it; otherwise refuse all but leaves."""
    head = Head(*network.get_layer("presence").get_weights())
    if (head.logits(positives) > 0).mean() < _SAME_CROP_SHARE:
        head = Head(*network.get_layer("any_leaf").get_weights())
    if negatives is not None:
        embeddings = np.vstack([negatives, positives])
        head = fit_binary_head(embeddings, np.arange(len(embeddings)) >= len(negatives), penalty, head)
    network.get_layer("presence").set_weights(head)
