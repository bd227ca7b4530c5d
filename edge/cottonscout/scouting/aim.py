"""Follows where the camera points, to tell a shaking hand from a move to another leaf."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cottonscout.photos import Pixels

_SIDE = 40
_REACH = 9
"""How far the scene may slide, in pixels of the thumbnail, and still be the same scene."""
_STILL = 3.0
_MIN_LIKENESS = 0.8


@dataclass(frozen=True)
class Aim:
    scene: int
    """Goes up each time the camera shows something else."""
    held_s: float
    """How long this scene has been in view."""
    still_s: float
    """How long the camera has been at rest on it."""


class AimTracker:
    def __init__(self) -> None:
        self._scene = 0
        self._anchor: np.ndarray | None = None
        self._began_at = self._rested_at = 0.0
        self._rest = (_REACH, _REACH)

    def forget(self) -> None:
        self._anchor = None

    def follow(self, frame: Pixels, now: float) -> Aim:
        thumbnail = _thumbnail(frame)
        place = None if self._anchor is None else _find(self._anchor, thumbnail)
        if place is None:
            self._scene += 1
            self._anchor = thumbnail[_REACH:-_REACH, _REACH:-_REACH]
            self._began_at, self._rested_at, self._rest = now, now, (_REACH, _REACH)
        elif math.dist(place, self._rest) > _STILL:
            self._rested_at, self._rest = now, place
        return Aim(self._scene, now - self._began_at, now - self._rested_at)


def _thumbnail(frame: Pixels) -> np.ndarray:
    large = cv2.resize(frame, (4 * _SIDE, 4 * _SIDE), interpolation=cv2.INTER_NEAREST)
    return cv2.GaussianBlur(cv2.resize(large, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), (3, 3), 0)


def _find(anchor: np.ndarray, thumbnail: np.ndarray) -> tuple[int, int] | None:
    # Correlation ignores a change of exposure, but says nothing about a blank scene, such as a covered lens.
    if _is_blank(anchor):
        return (_REACH, _REACH) if _is_blank(thumbnail[_REACH:-_REACH, _REACH:-_REACH]) else None
    _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(thumbnail, anchor, cv2.TM_CCOEFF_NORMED))
    return (x, y) if likeness >= _MIN_LIKENESS else None


def _is_blank(image: np.ndarray) -> bool:
    return bool(cv2.meanStdDev(image)[1].max() < 2)
