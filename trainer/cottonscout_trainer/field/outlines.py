"""Second thoughts on model-labelled outlines."""

import cv2
import numpy as np
from scipy.special import expit
from tqdm import tqdm

from cottonscout.photos import Pixels
from cottonscout.preprocess import network_input
from cottonscout_trainer.field.heads import Floats, Head
from cottonscout_trainer.field.inference import Embedder, size_of
from cottonscout_trainer.field.stock import Kind
from cottonscout_trainer.field.workshop import Workshop

_SMALL_SHARE = 0.25
_CUT_SIDE = 160
_MENDED_CHANCE = 3


def mend_outlines(shop: Workshop, embedder: Embedder) -> None:
    """Outline the leaves that the small network missed, from the transformer's coarse idea of them.

    The given masks are of green leaves, so it takes a red or withered one for ground, and then learns that.
    """
    stock, network = shop.stock, embedder.network
    probe = Head(*network.get_layer("leaf_probe").get_weights())
    doubtful = np.flatnonzero((stock.kinds == Kind.CROP) & ~stock.given[:, 0] & ~stock.cuttable)
    for row in tqdm(doubtful, "Mending outlines", leave=False, disable=None):
        found = (stock.masks[row, ..., 0] > 200).mean()
        if found > _SMALL_SHARE:
            continue
        (patches,) = embedder.features(network_input(stock.photos[row], size_of(network))[None], "patches")
        coarse = expit(probe.logits(patches[0])[..., 0])
        if found < (coarse > 0.8).mean() / 2 and coarse.min() < 0.5:
            stock.set_model_leaf(row, sharpened(stock.photos[row], coarse))
            stock.chances[row] *= _MENDED_CHANCE
    shop.ground = stock.bare_ground()


def sharpened(photo: Pixels, coarse: Floats) -> Floats:
    """Probabilities of leaf on a coarse grid, moved to the photo's own edges by GrabCut."""
    chances = cv2.resize(coarse, (_CUT_SIDE, _CUT_SIDE))
    kinds = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD], np.uint8)[np.digitize(chances, (0.15, 0.7))]
    cv2.setRNGSeed(0)
    cv2.grabCut(network_input(photo, _CUT_SIDE), kinds, None, None, None, 3, cv2.GC_INIT_WITH_MASK)  # type: ignore[call-overload]
    return np.where(kinds == cv2.GC_PR_FGD, np.sqrt(chances), 0).astype(np.float32)
