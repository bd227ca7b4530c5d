"""A picture as terminal cells: a block character and two colours for each 2 x 2 pixels."""

from functools import cache

import cv2
import numpy as np
from PIL import Image
from rich.color import Color

from cottonscout.photos import Pixels

# Indexed by which quarters take the foreground: 1 top left, 2 top right, 4 bottom left, 8 bottom right.
BLOCKS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
_BLOCK_CODES = np.array([ord(block) for block in BLOCKS])
_QUARTERS = np.array([1, 2, 4, 8], np.uint8)[:, None, None]
_LUMA = np.array([0.3, 0.59, 0.11], np.float32)
_DITHER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) / 16 - 0.5
_CONSOLE_COLOURS = (
    *((0, 0, 0), (170, 0, 0), (0, 170, 0), (170, 85, 0)),
    *((0, 0, 170), (170, 0, 170), (0, 170, 170), (170, 170, 170)),
    *((85, 85, 85), (255, 85, 85), (85, 255, 85), (255, 255, 85)),
    *((85, 85, 255), (255, 85, 255), (85, 255, 255), (255, 255, 255)),
)


def ansi_rows(image: Pixels, marks: np.ndarray, color_system: str | None) -> list[str]:
    """One string of escape codes for each two rows of pixels.

    `marks` has a code point for each cell, or 0: a character that is drawn in black over the cell, so
    that what matters is not told by colour alone.
    """
    if color_system in ("truecolor", "256"):
        front, back, blocks = _quarter_blocks(image, marks)
        if color_system == "truecolor":
            cell, columns = "\x1b[38;2;%d;%d;%d;48;2;%d;%d;%dm%c", [front, back, blocks]
        else:
            cell, columns = "\x1b[38;5;%d;48;5;%dm%c", [*(_of_256(part) for part in (front, back)), blocks]
    else:
        cell, columns = "\x1b[%d;%dm%c", _half_blocks(image, marks)
    row = cell * marks.shape[1] + "\x1b[0m"
    return [row % tuple(values) for values in np.dstack(columns).reshape(len(marks), -1).tolist()]


def _quarter_blocks(image: Pixels, marks: np.ndarray) -> tuple[Pixels, Pixels, np.ndarray]:
    """Parts each cell into its lighter and its darker pixels."""
    quarters = np.stack([image[y::2, x::2] for y in (0, 1) for x in (0, 1)]).astype(np.float32)
    luma = (quarters * _LUMA).sum(3)
    # A nearly even cell stays whole, which also hides the seams that some fonts leave around blocks.
    lighter = (luma > luma.mean(0)) & (np.ptp(luma, axis=0) > 12) & (marks == 0)
    count = lighter.sum(0, dtype=np.float32)[..., None]
    light = (quarters * lighter[..., None]).sum(0)
    front, back = light / np.maximum(count, 1), (quarters.sum(0) - light) / np.maximum(4 - count, 1)
    blocks = np.where(marks, marks, _BLOCK_CODES[(lighter * _QUARTERS).sum(0)])
    return front.astype(np.uint8), back.astype(np.uint8), blocks


def _half_blocks(image: Pixels, marks: np.ndarray) -> list[np.ndarray]:
    """For a console: its font has no quarter blocks, and only the foreground can be bright."""
    rows, columns = marks.shape
    halves = cv2.resize(image, (columns, 2 * rows), interpolation=cv2.INTER_AREA)
    colours = _nearest(_vivid(halves), _CONSOLE_COLOURS)
    top, bottom = colours[::2], colours[1::2]
    front, back = np.maximum(top, bottom), np.minimum(top, bottom)
    blocks = np.select([marks > 0, top == bottom, top > bottom], [marks, ord("█"), ord("▀")], ord("▄"))
    front, back = np.where(marks, 0, front), np.where(marks, front, back)
    return [np.where(front < 8, 30, 82) + front, np.where(back < 8, 40, 92) + back, blocks]


def _of_256(image: Pixels) -> np.ndarray:
    return _nearest(image, _fixed_colours()) + 16


def _vivid(image: np.ndarray) -> Pixels:
    """Saturated and dithered: of sixteen colours, the one nearest to a leaf's muted green is a grey."""
    height, width = image.shape[:2]
    grey = (image * _LUMA).sum(2, keepdims=True)
    dither = np.tile(_DITHER, (height // 4 + 1, width // 4 + 1))[:height, :width, None]
    return (grey + 2.5 * (image - grey) + 24 * dither).clip(0, 255).astype(np.uint8)


@cache
def _fixed_colours() -> tuple[tuple[int, int, int], ...]:
    """The 240 colours that a terminal's own theme does not change."""
    return tuple(Color.from_ansi(number).get_truecolor() for number in range(16, 256))


@cache
def _palette(colours: tuple[tuple[int, int, int], ...]) -> Image.Image:
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for colour in colours for level in colour])
    return palette


def _nearest(image: Pixels, colours: tuple[tuple[int, int, int], ...]) -> np.ndarray:
    return np.asarray(Image.fromarray(image).quantize(palette=_palette(colours), dither=Image.Dither.NONE))
