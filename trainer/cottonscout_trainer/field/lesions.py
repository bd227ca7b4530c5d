"""Lesions with exact masks on healthy leaves of the crop, which has no lesion masks of its own."""

from dataclasses import replace

import cv2
import numpy as np

from cottonscout.drawn import SPOTS, Colour, paint_spots
from cottonscout.masks import LESION
from cottonscout.photos import Pixels
from cottonscout_trainer.field.stock import SIDE, Kind, Stock


def add_lesions(rng: np.random.Generator, stock: Stock, row: int) -> tuple[Pixels, Pixels]:
    """A photo and its mask channels, with lesions painted on or carried over from another crop."""
    photo, leaf = stock.photos[row], stock.masks[row][..., 0]
    donors = np.flatnonzero((stock.kinds == Kind.OTHER_LEAF) & stock.given[:, 1])
    if len(donors) and rng.random() < 0.65:
        photo, lesions = _carried_over(rng, photo, leaf, stock, int(rng.choice(donors)))
    else:
        photo, lesions = _painted(rng, photo, leaf)
    return photo, np.dstack([leaf, lesions])


def _carried_over(
    rng: np.random.Generator, photo: Pixels, leaf: Pixels, stock: Stock, donor: int
) -> tuple[Pixels, Pixels]:
    # Shrunk and tiled, a few large lesions become the many small spots that cotton gets.
    scale = np.exp(rng.uniform(np.log(0.15), np.log(1.3)))
    matrix = cv2.getRotationMatrix2D(rng.uniform(0, SIDE, 2).tolist(), rng.uniform(0, 360), scale)
    tissue, layers = (
        cv2.warpAffine(source[donor], matrix, (SIDE, SIDE), borderMode=cv2.BORDER_WRAP)
        for source in (stock.photos, stock.masks)
    )
    lesions = np.minimum(layers[..., 1], leaf)
    light = cv2.mean(photo, (leaf > 127).view(np.uint8))[1] / 140
    tissue = cv2.convertScaleAbs(tissue, alpha=float(np.clip(light, 0.5, 1.2)))
    opacity = cv2.GaussianBlur(lesions, (0, 0), rng.uniform(0.5, 1 + 2 * scale)).astype(np.float32) / 255
    opacity = np.minimum(1.4 * opacity, rng.uniform(0.7, 1), dtype=np.float32)
    return np.asarray(cv2.blendLinear(tissue, photo, opacity, 1 - opacity), np.uint8), lesions


def _painted(rng: np.random.Generator, photo: Pixels, leaf: Pixels) -> tuple[Pixels, Pixels]:
    spots = SPOTS[rng.choice(list(SPOTS))]
    size, tint = np.exp(rng.uniform(-0.9, 0.3)), np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.06, 3))

    def tinted(colour: Colour) -> Colour:
        return tuple((tint * colour).clip(0, 255))

    spots = replace(
        spots,
        count=(2, int(spots.count[1] / size)),
        radius=(size * spots.radius[0], size * spots.radius[1]),
        centre=tinted(spots.centre),
        margin=tinted(spots.margin),
        halo=spots.halo if rng.random() < 0.5 else None,
    )
    painted, mask = paint_spots(rng, photo, (leaf > 127).view(np.uint8), spots)
    opacity = rng.uniform(0.55, 1)
    painted = np.asarray(cv2.addWeighted(painted, opacity, photo, 1 - opacity, 0), np.uint8)
    return painted, (mask == LESION) * np.uint8(255)
