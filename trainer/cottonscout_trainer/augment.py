"""The papers' augmentation: turns, shifts, zooms, flips and contrast."""

import zlib
from collections.abc import Iterator
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta, Struct

from cottonscout.photos import Pixels

Change = Annotated[float, Meta(ge=0, lt=1)]


class Augmentation(Struct, frozen=True, forbid_unknown_fields=True):
    """The most that each change may be, either way. The defaults change nothing."""

    rotation: Annotated[float, Meta(ge=0, le=180)] = 0.0
    """In degrees."""
    shift: Change = 0.0
    zoom: Change = 0.0
    contrast: Change = 0.0
    flip: bool = False
    """Left to right."""


def augment(photo: Pixels, limits: Augmentation, rng: np.random.Generator) -> Pixels:
    """A random view of the photo, padded with black."""
    return _view(photo, _movement(photo.shape, limits, rng), limits, rng)


def augment_with_mask(
    photo: Pixels, mask: Pixels, limits: Augmentation, rng: np.random.Generator
) -> tuple[Pixels, Pixels]:
    """A random view of the photo, and its mask of the same size moved with it and padded with 0."""
    movement = _movement(photo.shape, limits, rng)
    return _view(photo, movement, limits, rng), _moved(mask, movement, cv2.INTER_NEAREST)


def fixed_views(photo: Pixels, limits: Augmentation, copies: int) -> Iterator[Pixels]:
    """The photo, then `copies` views seeded by its pixels, so that every fold and run shares features."""
    rng = np.random.default_rng(zlib.crc32(photo.tobytes()))
    yield photo
    for _ in range(copies):
        yield augment(photo, limits, rng)


def _movement(shape: tuple[int, ...], limits: Augmentation, rng: np.random.Generator) -> np.ndarray:
    height, width = shape[:2]
    turn, zoom, across, down, side = rng.uniform(-1, 1, 5)
    centre = ((width - 1) / 2, (height - 1) / 2)
    movement = np.array(cv2.getRotationMatrix2D(centre, turn * limits.rotation, 1 + zoom * limits.zoom))
    movement[:, 2] += limits.shift * np.array([across * width, down * height])
    if limits.flip and side < 0:
        movement[0] = np.array([0, 0, width - 1]) - movement[0]
    return movement


def _view(photo: Pixels, movement: np.ndarray, limits: Augmentation, rng: np.random.Generator) -> Pixels:
    gain = 1 + rng.uniform(-1, 1) * limits.contrast
    mean = photo.mean()
    levels = ((np.arange(256) - mean) * gain + mean).round().clip(0, 255).astype(np.uint8)
    return _moved(levels[photo], movement, cv2.INTER_LINEAR)


def _moved(image: Pixels, movement: np.ndarray, interpolation: int) -> Pixels:
    return np.asarray(cv2.warpAffine(image, movement, image.shape[1::-1], flags=interpolation), np.uint8)
