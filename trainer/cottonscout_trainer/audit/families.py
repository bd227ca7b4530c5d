"""Sorting prints into families of copies, without comparing every pair."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from tqdm import tqdm

from cottonscout_trainer.audit.prints import MIRRORED, Print, same_picture, unit_descriptors

INDEXED_KEYPOINTS = 64
DIMENSIONS = 24
NEIGHBOURS = 8
MAX_SQUARED_DISTANCE = 0.06
MIN_VOTES = 2
MAX_MISSES = 4
_KD_TREES = {"algorithm": 1, "trees": 2}


def find_families(count: int, print_of: Callable[[int], Print]) -> list[int]:
    """For each print, the number of the first one in its family."""
    families = DisjointSet(range(count))
    members = list(range(count))
    # Close copies crowd the others out of each other's neighbours, so each later round looks at only
    # two members of a family, until that no longer shrinks the field.
    while True:
        _join_copies(members, print_of, families)
        fewer = sorted(member for family in families.subsets() for member in {min(family), max(family)})
        if len(fewer) > 0.9 * len(members):
            break
        members = fewer
    first = {families[min(family)]: min(family) for family in families.subsets()}
    return [first[families[member]] for member in range(count)]


def _join_copies(members: Sequence[int], print_of: Callable[[int], Print], families: DisjointSet) -> None:
    vectors, starts = _keypoint_vectors(members, print_of)
    if len(vectors) <= NEIGHBOURS:
        return
    owners = np.repeat(np.array(members, np.int32), np.diff(starts))
    cv2.setRNGSeed(1)
    index = cv2.flann.Index(vectors, _KD_TREES)
    for place, member in enumerate(tqdm(members, "Looking for copies", leave=False, disable=None)):
        if starts[place] == starts[place + 1]:
            continue
        nearest, distances = index.knnSearch(
            vectors[starts[place] : starts[place + 1]], NEIGHBOURS, params={"checks": 48}
        )
        others, votes = np.unique(owners[nearest[distances < MAX_SQUARED_DISTANCE]], return_counts=True)
        ranked = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes >= MIN_VOTES)]
        own, misses = print_of(member), 0
        for other in others[ranked].tolist():
            if families.connected(member, other):
                continue
            if same_picture(own, print_of(other)):
                families.merge(member, other)
            elif (misses := misses + 1) == MAX_MISSES:
                break


def _keypoint_vectors(
    members: Sequence[int], print_of: Callable[[int], Print]
) -> tuple[NDArray[np.float32], list[int]]:
    """Every print's strongest keypoints on their main axes, and the row at which each print starts."""
    spread = np.concatenate([_unmirrored(print_of(member)) for member in members[:: 1 + len(members) // 200]])
    centred = spread - spread.sum(0) / max(1, len(spread))
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -DIMENSIONS:].astype(np.float32)
    vectors, starts = np.empty((len(members) * INDEXED_KEYPOINTS, DIMENSIONS), np.float32), [0]
    for member in members:
        own = _unmirrored(print_of(member)) @ axes
        vectors[starts[-1] : starts[-1] + len(own)] = own
        starts.append(starts[-1] + len(own))
    return vectors[: starts[-1]], starts


def _unmirrored(found: Print) -> NDArray[np.float32]:
    """Descriptors turned heavier half up, so that a photo and its mirror image give the same ones."""
    values = unit_descriptors(found.descriptors[:INDEXED_KEYPOINTS])
    upright = values[:, :64].sum(1) >= values[:, 64:].sum(1)
    return np.where(upright[:, None], values, values[:, MIRRORED])
