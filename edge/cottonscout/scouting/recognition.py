"""Knows a leaf again from another distance or angle, so that hands-free mode counts it once."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from cottonscout.photos import Pixels

REMEMBERED = 12
_SIDE = 360
_MIN_MATCHES = 12


@dataclass(frozen=True)
class _Landmarks:
    points: np.ndarray
    descriptors: np.ndarray | None


class SeenLeaves:
    def __init__(self) -> None:
        self._leaves: deque[_Landmarks] = deque(maxlen=REMEMBERED)

    def add(self, frame: Pixels) -> None:
        self._leaves.appendleft(_landmarks(frame))

    def __contains__(self, frame: Pixels) -> bool:
        landmarks = _landmarks(frame)
        return any(_agreeing_matches(landmarks, seen) >= _MIN_MATCHES for seen in self._leaves)


def _landmarks(frame: Pixels) -> _Landmarks:
    scale = _SIDE / max(frame.shape[:2])
    size = (max(1, round(scale * frame.shape[1])), max(1, round(scale * frame.shape[0])))
    grey = cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    # The middle only: two leaves side by side share their surroundings.
    middle = np.zeros_like(grey)
    middle[size[1] // 5 : -size[1] // 5, size[0] // 4 : -size[0] // 4] = 255
    keypoints, descriptors = cv2.ORB.create(400, nlevels=6, fastThreshold=5).detectAndCompute(grey, middle)
    return _Landmarks(np.array([keypoint.pt for keypoint in keypoints], np.float32), descriptors)


def _agreeing_matches(one: _Landmarks, other: _Landmarks) -> int:
    """How many landmarks one shift, turn and zoom carries onto their twins."""
    if one.descriptors is None or other.descriptors is None:
        return 0
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(one.descriptors, other.descriptors)
    matches = [match for match in matches if match.distance < 50]
    if len(matches) < _MIN_MATCHES:
        return 0
    _, inliers = cv2.estimateAffinePartial2D(
        one.points[[match.queryIdx for match in matches]],
        other.points[[match.trainIdx for match in matches]],
        ransacReprojThreshold=4,
    )
    return int(inliers.sum())
