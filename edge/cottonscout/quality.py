"""How well a frame was taken."""

from typing import NamedTuple

import cv2

from cottonscout.photos import Pixels


class Quality(NamedTuple):
    brightness: float
    """The mean of the green channel, 0 to 255."""
    sharpness: float
    """Fine detail (the Laplacian's deviation) over brightness, so that shade does not read as blur."""


def measure_quality(image: Pixels) -> Quality:
    """Measure a network's input, since detail finer than that cannot change the answer."""
    green = cv2.extractChannel(image, 1)
    brightness = cv2.mean(green)[0]
    detail = cv2.norm(cv2.Laplacian(green, cv2.CV_16S)) / green.size**0.5
    return Quality(brightness, detail / max(brightness, 1.0))
