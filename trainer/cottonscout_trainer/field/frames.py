"""Batches of training frames with their targets, rendered on every core."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from cottonscout.photos import Pixels
from cottonscout_trainer.field.camera_effects import degrade, relight
from cottonscout_trainer.field.lesions import add_lesions
from cottonscout_trainer.field.scenes import Ground, Scene, as_taken, backdrop, bare_backdrop, reframed
from cottonscout_trainer.field.stock import SIDE, Stock

NO_PHOTO = -1
"""In place of a row of the stock: a frame of bare ground."""
MASK_FULL = 127
_FRAMES_A_TASK = 128


@dataclass(frozen=True)
class View:
    size: int
    closer: float
    """The share of frames that are cropped to the leaf's region."""


@dataclass(frozen=True)
class Frames:
    rows: NDArray[np.intp]
    painted: NDArray[np.bool_]
    """Whether lesions were added, after which the photo's label no longer holds."""
    images: list[Pixels]
    """The same scenes for each view."""
    masks: NDArray[np.int8]
    """For the first view, at half its size: 0 to `MASK_FULL`, or negative where unknown."""
    seed: int = 0


def render_frames(
    stock: Stock,
    ground: Ground,
    rows: NDArray[np.intp],
    painted: NDArray[np.bool_],
    views: Sequence[View],
    folder: Path,
    seed: int,
) -> Frames:
    """The frames are files in `folder`, and last until the next call with that folder."""
    folder.mkdir(exist_ok=True)
    half = views[0].size // 2
    images: list[Pixels] = [
        np.memmap(folder / f"view{index}", np.uint8, "w+", shape=(len(rows), view.size, view.size, 3))
        for index, view in enumerate(views)
    ]
    masks = np.memmap(folder / "masks", np.int8, "w+", shape=(len(rows), half, half, 2))
    frames = Frames(rows, painted, images, masks, seed)
    starts = range(0, len(rows), _FRAMES_A_TASK)
    Parallel(-1, mmap_mode="r+")(delayed(_render_part)(stock, ground, frames, views, s) for s in starts)
    return frames


def _render_part(stock: Stock, ground: Ground, frames: Frames, views: Sequence[View], start: int) -> None:
    cv2.setNumThreads(1)
    for index in range(start, min(start + _FRAMES_A_TASK, len(frames.rows))):
        rng = np.random.default_rng([frames.seed, index])
        row = int(frames.rows[index])
        scene = _scene(rng, stock, ground, row, bool(frames.painted[index]))
        marked = np.ones(2, bool) if row == NO_PHOTO else stock.marked[row]
        turn = int(rng.integers(8))
        for number, view in enumerate(views):
            shown = scene.closer(rng) if marked[0] and rng.random() < view.closer else scene
            image, layers = (np.ascontiguousarray(turned(part, turn)) for part in shown.render(view.size))
            camera = np.random.default_rng([frames.seed, index, 1])
            frames.images[number][index] = degrade(camera, relight(camera, image))
            if number == 0:
                halved = cv2.resize(layers, frames.masks.shape[1:3], interpolation=cv2.INTER_AREA)
                frames.masks[index] = np.asarray(halved, np.uint8) >> 1
                frames.masks[index][..., ~marked] = -MASK_FULL


def _scene(rng: np.random.Generator, stock: Stock, ground: Ground, row: int, painted: bool) -> Scene:
    if row == NO_PHOTO:
        return Scene(bare_backdrop(rng, stock, ground), np.zeros((SIDE, SIDE, 2), np.uint8), np.eye(3))
    photo, layers = add_lesions(rng, stock, row) if painted else (stock.photos[row], stock.masks[row])
    framing = rng.random()
    if framing < 0.4 and stock.cuttable[row]:
        return reframed(rng, photo, layers, stock.aspects[row], backdrop(rng, stock, ground), cut_out=True)
    if framing > 0.82:
        behind = None
        if rng.random() < 0.6:
            behind = (backdrop if stock.allowed[row].any() else bare_backdrop)(rng, stock, ground)
        return reframed(rng, photo, layers, stock.aspects[row], behind, cut_out=False)
    return as_taken(rng, photo, layers, stock.aspects[row])


def turned(image: NDArray, turn: int) -> NDArray:
    """One of the eight ways, 0 to 7, to turn and mirror a square."""
    return np.rot90(image[::-1] if turn & 4 else image, turn & 3)
