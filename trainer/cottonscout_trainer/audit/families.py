"""Sorting prints into families of copies, without comparing every pair."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from tqdm import tqdm

from cottonscout_trainer.audit.prints import MIRRORED, Print, same_frame, same_picture, unit_descriptors

INDEXED_KEYPOINTS = 64
DIMENSIONS = 24
NEIGHBOURS = 8
MAX_MISSES = 4
_KD_TREES: dict[str, bool | int | float | str] = {"algorithm": 1, "trees": 2}

Vectors = NDArray[np.float32]


class _Search(NamedTuple):
    """Each vector of a print votes for the prints that own its nearest ones; the most voted are tested."""

    vectors_of: Callable[[Print], Vectors]
    most_vectors: int
    max_squared_distance: float
    min_votes: int
    test: Callable[[Print, Print], bool]


def find_families(count: int, print_of: Callable[[int], Print]) -> list[int]:
    """For each print, the number of the first one in its family."""
    families = DisjointSet(range(count))
    members = list(range(count))
    axes = _main_axes([print_of(member) for member in members[:: 1 + count // 200]])
    by_keypoints = _Search(lambda one: _unmirrored(one) @ axes, INDEXED_KEYPOINTS, 0.06, 2, same_picture)
    # Close copies crowd the others out of each other's neighbours, so each later round looks at only
    # two members of a family, until that no longer shrinks the field.
    while True:
        for search in (_Search(_layouts, 3, 0.3, 1, same_frame), by_keypoints):
            _join_copies(search, members, print_of, families)
        fewer = sorted(member for family in families.subsets() for member in {min(family), max(family)})
        if len(fewer) > 0.9 * len(members):
            break
        members = fewer
    first = {families[min(family)]: min(family) for family in families.subsets()}
    return [first[families[member]] for member in range(count)]


def _join_copies(
    search: _Search, members: Sequence[int], print_of: Callable[[int], Print], families: DisjointSet
) -> None:
    vectors, starts = np.empty((len(members) * search.most_vectors, DIMENSIONS), np.float32), [0]
    for member in members:
        own = search.vectors_of(print_of(member))
        vectors[starts[-1] : starts[-1] + len(own)] = own
        starts.append(starts[-1] + len(own))
    owners = np.repeat(np.array(members, np.int32), np.diff(starts))
    if not len(owners):
        return
    cv2.setRNGSeed(1)
    index = cv2.flann.Index(vectors[: len(owners)], _KD_TREES)
    for place, member in enumerate(tqdm(members, "Looking for copies", leave=False, disable=None)):
        own = vectors[starts[place] : starts[place + 1]]
        if not len(own):
            continue
        nearest, distances = index.knnSearch(own, min(NEIGHBOURS, len(owners)), params={"checks": 48})
        close = np.asarray(nearest, np.intp)[distances < search.max_squared_distance]
        others, votes = np.unique(owners[close], return_counts=True)
        ranked = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes >= search.min_votes)]
        misses = 0
        for other in others[ranked].tolist():
            if families.connected(member, other):
                continue
            if search.test(print_of(member), print_of(other)):
                families.merge(member, other)
            elif (misses := misses + 1) == MAX_MISSES:
                break


def _layouts(found: Print) -> Vectors:
    """Each channel's lowest frequencies, weighted up to even out their natural fall, at unit length."""
    waves = np.array([cv2.dct(channel.astype(np.float32))[:5, :5] for channel in found.channels])
    layouts = (waves * np.hypot(*np.indices((5, 5)))).reshape(3, -1)[:, 1:]
    return (layouts / np.maximum(np.linalg.norm(layouts, axis=1, keepdims=True), 1)).astype(np.float32)


def _main_axes(prints: Sequence[Print]) -> Vectors:
    descriptors = np.concatenate([_unmirrored(found) for found in prints])
    centred = descriptors - descriptors.sum(0) / max(1, len(descriptors))
    return np.linalg.eigh(centred.T @ centred)[1][:, -DIMENSIONS:].astype(np.float32)


def _unmirrored(found: Print) -> Vectors:
    """Descriptors turned heavier half up, so that a photo and its mirror image give the same ones."""
    values = unit_descriptors(found.descriptors[:INDEXED_KEYPOINTS])
    upright = values[:, :64].sum(1) >= values[:, 64:].sum(1)
    return np.where(upright[:, None], values, values[:, MIRRORED])
