"""Cotton leaves that the project draws itself, with exact masks: for the demo, tests and mask training."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cottonscout.masks import LEAF, LESION
from cottonscout.photos import Pixels

Colour = tuple[float, float, float]
Layer = NDArray[np.float32]


@dataclass(frozen=True)
class Spots:
    """How one kind of lesion looks. Radii are shares of the leaf's radius."""

    count: tuple[int, int]
    radius: tuple[float, float]
    corners: int
    centre: Colour
    margin: Colour
    halo: Colour | None = None
    rings: int = 0


SPOTS = {
    "angular": Spots((35, 90), (0.015, 0.04), 5, (62, 38, 26), (44, 30, 22), halo=(150, 155, 60)),
    "ringed": Spots((5, 11), (0.06, 0.11), 18, (176, 132, 84), (112, 72, 42), halo=(170, 170, 70), rings=3),
    "powdery": Spots((16, 34), (0.05, 0.13), 12, (226, 230, 224), (186, 204, 184)),
}
LOOKS = ("plain", *SPOTS)


@dataclass(frozen=True)
class DrawnLeaf:
    photo: Pixels
    mask: Pixels
    look: str


def draw_leaf(seed: int, look: str = "plain", width: int = 640, height: int = 480) -> DrawnLeaf:
    """A lobed leaf over soil, with one of `LOOKS`. The same arguments give the same picture."""
    rng = np.random.default_rng(seed)
    shape = (height, width)
    radius = min(shape) * rng.uniform(0.46, 0.56)
    heading = rng.uniform(0, 2 * np.pi)
    middle = np.array([width, height]) * rng.uniform(0.46, 0.54, 2)
    base = middle - _polar(np.array(heading), 0.27 * radius)
    lobes = heading + np.array([-1.75, -0.88, 0, 0.88, 1.75]) + rng.normal(0, 0.05, 5)
    lengths = radius * np.array([0.66, 0.93, 1.08, 0.93, 0.66]) * rng.uniform(0.94, 1.04, 5)

    mask = np.zeros(shape, np.uint8)
    cv2.fillPoly(mask, [_points(base + _outline(heading, lobes, lengths, radius))], LEAF)
    blade = np.array([78, 132, 58], np.float32) * rng.uniform(0.85, 1.2, 3).astype(np.float32)
    leaf = blade * (1 + 0.09 * _noise(rng, shape, 5) + 0.025 * _noise(rng, shape, 120))
    leaf = _blend(leaf, (158, 190, 112), 0.7 * _veins(rng, shape, base, lobes, lengths))

    soil = np.array([132, 104, 80], np.float32) * np.float32(rng.uniform(0.7, 1.2))
    soil = soil * (1 + 0.1 * _noise(rng, shape, 8) + 0.1 * _noise(rng, shape, 70))
    soil *= 1 - 0.45 * _soft(mask, radius / 16)
    photo = _bytes(_blend(soil, leaf, _soft(mask, 0.7)))
    if look != "plain":
        photo, mask = paint_spots(rng, photo, mask, SPOTS[look])
    return DrawnLeaf(photo, mask, look)


def check_leaves() -> list[Pixels]:
    """The pictures whose answers a bundle stores, to check a backend on a device."""
    return [draw_leaf(seed, look).photo for seed, look in enumerate(LOOKS)]


def paint_spots(rng: np.random.Generator, photo: Pixels, mask: Pixels, spots: Spots) -> tuple[Pixels, Pixels]:
    """Paint lesions on the leaf of any photo, and mark them in a copy of its mask."""
    on_leaf = np.argwhere(mask)[:, ::-1]
    if not len(on_leaf):
        return photo, mask
    leaf_radius = np.sqrt(len(on_leaf) / 2)
    lesions, centres = np.zeros_like(mask), np.zeros_like(mask)
    angles = np.linspace(0, 2 * np.pi, spots.corners, endpoint=False)
    for middle in rng.choice(on_leaf, rng.integers(*spots.count)):
        wobble = 1 + rng.uniform(-1, 1, spots.corners) * 2 / spots.corners
        edge = _polar(angles + rng.uniform(0, 7), wobble * leaf_radius * rng.uniform(*spots.radius))
        cv2.fillPoly(lesions, [_points(middle + edge)], 1)
        for band, scale in enumerate(np.linspace(0.75, 0, 2 * spots.rings + 1, endpoint=False)):
            cv2.fillPoly(centres, [_points(middle + scale * edge)], 1 - band % 2)
    leaf = (mask > 0).view(np.uint8)
    lesions &= leaf
    painted = photo.astype(np.float32)
    if spots.halo:
        painted = _blend(painted, spots.halo, _soft(lesions, leaf_radius / 35) * leaf[..., None])
    margin = np.array(spots.margin, np.float32)
    colour = _blend(margin, spots.centre, _soft(centres, 0.9)) * (1 + 0.07 * _noise(rng, mask.shape, 90))
    painted = _blend(painted, colour, _soft(lesions, 0.7))
    return _bytes(painted), np.where(lesions, np.uint8(LESION), mask)


def _outline(heading: float, lobes: NDArray, lengths: NDArray, radius: float) -> NDArray:
    turn = np.linspace(-np.pi, np.pi, 360)
    off_lobe = np.abs(heading + turn[:, None] - lobes)
    pointed = (lengths * (0.86 * np.exp(-((off_lobe / 0.72) ** 2)) + 0.14 * np.exp(-off_lobe / 0.09))).max(1)
    heart = 0.52 * radius * np.clip((np.pi - np.abs(turn)) / 0.6, 0.01, 1) ** 0.45
    return _polar(heading + turn, np.maximum(pointed, heart))


def _veins(
    rng: np.random.Generator, shape: tuple[int, int], base: NDArray, lobes: NDArray, lengths: NDArray
) -> Layer:
    veins = np.zeros(shape, np.uint8)
    thickness = max(1, min(shape) // 200)
    for angle, length in zip(lobes, lengths, strict=True):
        rib = _polar(angle, length)
        cv2.polylines(veins, [_points(np.stack([base, base + 0.95 * rib]))], False, 255, thickness)
        for along in np.linspace(0.25, 0.8, 5):
            for side in (-0.7, 0.7):
                start = base + rib * (along + rng.normal(0, 0.02))
                tip = start + _polar(angle + side, length * 0.3 * along * (1.5 - along))
                cv2.polylines(veins, [_points(np.stack([start, tip]))], False, 150)
    return _soft(veins, 0.7) / np.float32(255)


def _polar(angle: NDArray, distance: NDArray | float) -> NDArray:
    return np.stack([np.cos(angle) * distance, np.sin(angle) * distance], -1)


def _points(points: NDArray) -> NDArray[np.int32]:
    return points.round().astype(np.int32)


def _noise(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> Layer:
    grid = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(grid, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)[..., None]


def _soft(layer: Pixels, sigma: float) -> Layer:
    return np.asarray(cv2.GaussianBlur(layer.astype(np.float32), (0, 0), sigma), np.float32)[..., None]


def _blend(under: Layer, over: Layer | Colour, opacity: Layer) -> Layer:
    return under + (np.asarray(over, np.float32) - under) * opacity


def _bytes(image: Layer) -> Pixels:
    return image.clip(0, 255).astype(np.uint8)
