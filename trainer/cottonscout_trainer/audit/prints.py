"""A photo's print, and the test of whether two prints are of one picture."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cottonscout.photos import Pixels

SIDE = 224
"""Photos are compared at about this many pixels squared, whatever their own size."""
KEYPOINTS = 200
THUMBNAIL_SHRINK = 2
MIN_MATCHES = 6
MIN_SHARED_AREA = 0.3
MIN_CORRELATION = 0.6
FRAME_SIDE = 56
MIN_FRAME_CORRELATION = 0.75

# A SIFT descriptor is 4 x 4 cells of 8 directions. Mirroring the photo only reorders them.
MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


class Print(NamedTuple):
    """Keypoints, strongest first; a grey thumbnail; and each colour channel squeezed into a square."""

    points: NDArray[np.float32]
    descriptors: Pixels
    thumbnail: Pixels
    channels: Pixels


def take_print(photo: Pixels) -> Print:
    height, width = photo.shape[:2]
    scale = min(SIDE / (height * width) ** 0.5, 4 * SIDE / max(height, width))
    size = np.maximum(np.array([width, height]) * scale / THUMBNAIL_SHRINK, 4).round().astype(int)
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(
        grey, size * THUMBNAIL_SHRINK, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    thumbnail = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
    squeezed = cv2.resize(photo, (FRAME_SIDE, FRAME_SIDE), interpolation=cv2.INTER_AREA)
    channels = np.array(cv2.split(squeezed), np.uint8)
    found, descriptors = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.01).detectAndCompute(grey, None)
    if not found:
        return Print(np.zeros((0, 2), np.float32), np.zeros((0, 128), np.uint8), thumbnail, channels)
    # Large keypoints outlive shrinking and compression.
    order = np.argsort([-point.response * point.size**0.5 for point in found], kind="stable")[:KEYPOINTS]
    points = (np.array([point.pt for point in found], np.float32) + 0.25) / THUMBNAIL_SHRINK - 0.5
    return Print(points[order].astype(np.float32), descriptors[order].astype(np.uint8), thumbnail, channels)


def unit_descriptors(descriptors: Pixels) -> NDArray[np.float32]:
    """Square roots of the shares (RootSIFT), whose dot product is the likeness."""
    values = descriptors.astype(np.float32)
    return np.sqrt(values / np.maximum(values.sum(1, keepdims=True), 1))


def same_frame(one: Print, other: Print) -> bool:
    """For copies with no keypoints in common: blurred ones, or ones whose recolouring spared one channel."""
    whole = np.ones((FRAME_SIDE, FRAME_SIDE), np.uint8)
    return any(
        _correlation(ours, theirs, whole, min_telling=0.5) >= MIN_FRAME_CORRELATION
        for ours, theirs in zip(one.channels, other.channels, strict=True)
    )


def same_picture(one: Print, other: Print) -> bool:
    """Keypoints propose how one lies on the other. Pixels decide, so that a shared logo is not enough."""
    if min(len(one.points), len(other.points)) < MIN_MATCHES:
        return False
    ours, theirs = unit_descriptors(one.descriptors), unit_descriptors(other.descriptors)
    for turned in (ours, ours[:, MIRRORED]):
        likeness = turned @ theirs.T
        best = likeness.argmax(1)
        rows = np.arange(len(best))
        matched = (likeness.argmax(0)[best] == rows) & (likeness[rows, best] > 0.92)
        if matched.sum() < MIN_MATCHES:
            continue
        transform, agree = cv2.estimateAffine2D(
            one.points[matched], other.points[best[matched]], ransacReprojThreshold=1.5, maxIters=500
        )
        agreed = transform is not None and agree.sum() >= MIN_MATCHES
        if agreed and _alike_when_laid(one.thumbnail, other.thumbnail, transform):
            return True
    return False


def _alike_when_laid(one: Pixels, other: Pixels, transform: NDArray) -> bool:
    longest, shortest = np.linalg.svd(transform[:, :2], compute_uv=False)
    if not (0.2 < shortest <= longest < 5 and longest < 2.5 * shortest):
        return False
    if longest * shortest < 1:
        # Compare in the wider view's pixels, since only they are in both photos.
        one = np.asarray(cv2.GaussianBlur(one, (0, 0), 0.4 / longest), np.uint8)
    else:
        blurred = np.asarray(cv2.GaussianBlur(other, (0, 0), 0.4 * shortest), np.uint8)
        one, other, transform = blurred, one, cv2.invertAffineTransform(transform)
    size = other.shape[::-1]
    laid = cv2.warpAffine(one, transform, size, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpAffine(np.ones_like(one), transform, size, flags=cv2.INTER_NEAREST)
    shared = inside.sum() / (one.size * abs(np.linalg.det(transform[:, :2])))
    return bool(shared >= MIN_SHARED_AREA) and _correlation(laid, other, inside) >= MIN_CORRELATION


def _correlation(one: NDArray, other: NDArray, inside: NDArray, min_telling: float = 0.0) -> float:
    """How alike the fine detail is in a typical patch of the overlap. Tone and colour do not count."""
    ours, theirs = _detail(one), _detail(other)
    covered, both, first, second = (
        cv2.blur(layer, (9, 9))[4::4, 4::4]
        for layer in (inside.astype(np.float32), ours * theirs, ours * ours, theirs * theirs)
    )
    # Patches that are blank in either, such as paper or the fill around a rotation, say nothing.
    telling = (covered > 0.99) & (np.minimum(first, second) > 1)
    if telling.sum() < max(20, min_telling * telling.size):
        return 0.0
    patches = both[telling] / np.sqrt(first[telling] * second[telling])
    # The middle must match too, or all leaves shot on one patterned mat would be copies.
    off_centre = np.square(np.argwhere(telling) - np.argwhere(covered > 0.99).mean(0)).sum(1)
    middle = patches[np.argsort(off_centre, kind="stable")[: len(patches) // 5]]
    return float(min(np.median(patches), np.median(middle)))


def _detail(grey: NDArray) -> NDArray[np.float32]:
    values = grey.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(values, (0, 0), 0.7) - cv2.GaussianBlur(values, (0, 0), 2), np.float32)
