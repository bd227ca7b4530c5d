"""A training photo as a field camera might have framed it: off centre, further away, on other ground."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cottonscout.photos import Pixels
from cottonscout.preprocess import leaf_region
from cottonscout_trainer.field.stock import PATCH, SIDE, Kind, Stock

Matrix = NDArray[np.float64]
Ground = Sequence[tuple[int, int, int]]

_FRAME_ASPECTS = (4 / 3, 4 / 3, 16 / 9, 3 / 4, 9 / 16, 1.0)
_BACKDROP_SIDE = 224


@dataclass(frozen=True)
class Scene:
    photo: Pixels
    layers: Pixels
    """The photo's leaf and lesion channels."""
    placement: Matrix
    """From the photo's unit square to the frame's."""
    backdrop: Pixels | None = None
    """What shows around the photo or, if `cut_out`, around its leaf. Without one the photo is mirrored."""
    cut_out: bool = False

    def render(self, size: int) -> tuple[Pixels, Pixels]:
        """The frame and its mask channels, squeezed into a square as the engine does."""
        image = self._warped(self.photo, size, cv2.BORDER_REFLECT)
        layers = self._warped(self.layers, size)
        if self.backdrop is not None:
            cover = (
                layers[..., 0] if self.cut_out else self._warped(np.full((SIDE, SIDE), 255, np.uint8), size)
            )
            # Cutting a little inside the outline leaves no rim of the old background to learn from.
            opacity = (cv2.GaussianBlur(cover, (3, 3), 0).astype(np.float32) / 127.5 - 1).clip(0, 1)
            behind = cv2.resize(self.backdrop, (size, size))
            image = np.asarray(cv2.blendLinear(image, behind, opacity, 1 - opacity), np.uint8)
        return image, layers

    def closer(self, rng: np.random.Generator) -> "Scene":
        """The region that the `careful` tier is shown once the leaf is found, give or take."""
        leaf = (self._warped(self.layers, 64)[..., 0] > 127).view(np.uint8)
        left, top, right, bottom = (leaf_region(leaf) + rng.normal(0, 0.025, 4)).clip(0, 1)
        zoom = _scaling(1 / (right - left), 1 / (bottom - top)) @ _shift(-left, -top)
        return replace(self, placement=zoom @ self.placement)

    def _warped(self, source: Pixels, size: int, border: int = cv2.BORDER_CONSTANT) -> Pixels:
        return _warp(source, self.placement, size, border)


def as_taken(rng: np.random.Generator, photo: Pixels, layers: Pixels, aspect: float) -> Scene:
    """The photo much as it is: turned a little and cropped."""
    zoom = 1 + rng.exponential(0.13) if rng.random() < 0.8 else 1.0
    slack = (zoom - 1) / 2
    placement = (
        _shift(*(0.5 + rng.uniform(-slack, slack, 2)))
        @ _scaling(zoom / aspect * np.exp(rng.normal(0, 0.06)), zoom)
        @ _turn(rng.normal(0, min(0.5, 2 * slack)))
        @ _scaling(aspect, 1)
        @ _shift(-0.5, -0.5)
    )
    return Scene(photo, layers, placement)


def reframed(
    rng: np.random.Generator,
    photo: Pixels,
    layers: Pixels,
    aspect: float,
    behind: Pixels | None,
    cut_out: bool,
) -> Scene:
    """The photo, or its leaf alone, somewhere in a camera's frame."""
    left, top, width, height = 0.0, 0.0, 1.0, 1.0
    if cut_out:
        box = cv2.boundingRect((layers[..., 0] > 127).view(np.uint8))
        left, top, width, height = (max(1, side) / SIDE for side in box)
    frame = rng.choice(_FRAME_ASPECTS)
    fill = min(frame, 1) * (rng.uniform(0.42, 1.15) if cut_out else rng.uniform(0.6, 1.15))
    scale = fill / max(width * aspect, height)
    slack = np.maximum(0.04, (1 - np.array([fill / frame, fill])) / 2)
    placement = (
        _shift(*(0.5 + rng.uniform(-slack, slack)))
        @ _scaling(scale / frame, scale)
        @ _turn(rng.uniform(0, 2 * np.pi) if cut_out or rng.random() < 0.5 else 0)
        @ _scaling(aspect, 1)
        @ _shift(-left - width / 2, -top - height / 2)
    )
    return Scene(photo, layers, placement, behind, cut_out)


def backdrop(rng: np.random.Generator, stock: Stock, ground: Ground) -> Pixels:
    """Soil, a plain sheet, or part of another photo: foliage, hands, anything."""
    choice = rng.random()
    if choice < 0.42:
        return bare_backdrop(rng, stock, ground)
    things = stock.rows(Kind.THING)
    rows = things if choice < 0.56 and len(things) else stock.rows(Kind.CROP, Kind.OTHER_LEAF)
    zoom = np.exp(rng.uniform(-0.7, 1))
    placement = _turn(rng.uniform(0, 7)) @ _scaling(zoom, zoom) @ _shift(*rng.uniform(-1, 0, 2))
    image = _warp(stock.photos[rng.choice(rows)], placement, _BACKDROP_SIDE, cv2.BORDER_REFLECT)
    if rng.random() < 0.7:
        return np.asarray(cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 3.5)), np.uint8)
    return image


def bare_backdrop(rng: np.random.Generator, stock: Stock, ground: Ground) -> Pixels:
    """A view with no leaf in it."""
    if ground and rng.random() < 0.75:
        row, top, left = ground[int(rng.integers(len(ground)))]
        zoom = rng.uniform(0.25, 0.9)
        patch = stock.photos[row, top : top + PATCH, left : left + PATCH]
        return _warp(
            patch, _turn(rng.uniform(0, 7)) @ _scaling(zoom, zoom), _BACKDROP_SIDE, cv2.BORDER_REFLECT
        )
    colour = rng.uniform(10, 255) + rng.normal(0, rng.choice([4, 50]), 3)
    corners = (colour + rng.normal(0, 12, (2, 2, 1))).clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.resize(corners, (_BACKDROP_SIDE, _BACKDROP_SIDE)), np.uint8)


def _warp(source: Pixels, placement: Matrix, size: int, border: int) -> Pixels:
    step = 1 / len(source)
    matrix = _shift(-0.5, -0.5) @ _scaling(size, size) @ placement @ _scaling(step, step) @ _shift(0.5, 0.5)
    return np.asarray(cv2.warpAffine(source, matrix[:2], (size, size), borderMode=border), np.uint8)


def _shift(x: float, y: float) -> Matrix:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def _scaling(x: float, y: float) -> Matrix:
    return np.diag([x, y, 1.0])


def _turn(angle: float) -> Matrix:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
