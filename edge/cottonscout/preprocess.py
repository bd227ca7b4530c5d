"""From a frame to a network's input. The trainer and the converters call this too."""

from typing import NamedTuple

import cv2
import numpy as np

from cottonscout.photos import Pixels

REGION_MARGIN = 0.08
MIN_REGION_SIDE = 0.3


class Region(NamedTuple):
    """A part of a frame, in shares of its width and height."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    def slices(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        height, width = shape[:2]
        top, left = int(self.top * height), int(self.left * width)
        return (
            slice(top, max(top + 1, round(self.bottom * height))),
            slice(left, max(left + 1, round(self.right * width))),
        )


WHOLE_FRAME = Region()


def network_input(frame: Pixels, size: int, region: Region = WHOLE_FRAME) -> Pixels:
    """The region, squeezed into a square of `size` pixels."""
    view = frame[region.slices(frame.shape)]
    # Halving is the only area filter that OpenCV vectorises, and bilinear aliases little below 4x.
    while max(view.shape[:2]) > 4 * size and min(view.shape[:2]) >= 2:
        height, width = view.shape[0] // 2, view.shape[1] // 2
        view = _resized(view[: 2 * height, : 2 * width], width, height, cv2.INTER_AREA)
    step, spare = divmod(len(view), size)
    if step % 2 and not spare:
        # As from 480 rows to 160, bilinear sampling lands on whole rows. Picking them halves its time.
        view = np.ascontiguousarray(view[step // 2 :: step])
    return _resized(view, size, size, cv2.INTER_LINEAR)


def _resized(image: Pixels, width: int, height: int, interpolation: int) -> Pixels:
    return np.asarray(cv2.resize(image, (width, height), interpolation=interpolation), np.uint8)


def leaf_region(mask: Pixels) -> Region:
    """The box around the mask's largest leaf, with a margin; the whole frame when it has none."""
    count, _, boxes, _ = cv2.connectedComponentsWithStats(mask)
    if count < 2:
        return WHOLE_FRAME
    left, top, width, height, _ = boxes[1 + np.argmax(boxes[1:, cv2.CC_STAT_AREA])].tolist()
    x0, x1 = _padded(left / mask.shape[1], width / mask.shape[1])
    y0, y1 = _padded(top / mask.shape[0], height / mask.shape[0])
    return Region(x0, y0, x1, y1)


def _padded(start: float, length: float) -> tuple[float, float]:
    padded = min(1.0, max(MIN_REGION_SIDE, length * (1 + 2 * REGION_MARGIN)))
    begin = min(max(0.0, start + (length - padded) / 2), 1 - padded)
    return begin, begin + padded
