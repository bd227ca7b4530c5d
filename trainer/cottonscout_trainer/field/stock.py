"""The training photos and what is known of each, on disk so that rendering processes share them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.ndimage import binary_fill_holes
from tqdm import tqdm

from cottonscout.drawn import LOOKS, draw_leaf
from cottonscout.masks import LEAF, LESION
from cottonscout.photos import Pixels, read_photo
from cottonscout_trainer.data.mask_file import read_mask
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.field.settings import Settings

SIDE = 384
PATCH = SIDE // 4
DRAWN_LEAVES = 80
_FIRST_DRAWN_SEED = 10_000  # Far from the seeds of the demo and the tests.


class Kind(IntEnum):
    CROP = 0
    DRAWN = 1
    OTHER_LEAF = 2
    THING = 3


@dataclass(frozen=True)
class Stock:
    """Arrays with a row for each photo. The crop's photos come first, in the dataset's order."""

    photos: Pixels
    """Squeezed into squares; `aspects` has their true shapes."""
    masks: Pixels
    """The leaf and the lesions as two channels, from 0 to 255."""
    aspects: NDArray[np.float64]
    kinds: NDArray[np.int_]
    given: NDArray[np.bool_]
    """Whether each channel came with the data."""
    marked: NDArray[np.bool_]
    """Whether each channel is known, from the data or from a model."""
    cuttable: NDArray[np.bool_]
    """Whether the leaf's outline is sure enough to cut along."""
    healthy: NDArray[np.bool_]
    allowed: NDArray[np.bool_]
    chances: NDArray[np.float64]
    """How often to show each photo, relative to others of its kind."""

    def rows(self, *kinds: Kind) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.kinds, kinds))

    def pick(self, rng: np.random.Generator, rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
        return rng.choice(rows, count, p=self.chances[rows] / self.chances[rows].sum())

    def set_model_leaf(self, row: int, probabilities: NDArray[np.float32]) -> None:
        """Take a model's outline. Its lesions are not taken: it misses the small spots that matter."""
        # A large spot's pale centre looks like a hole, and cutting it out would remove the evidence.
        leaf = probabilities > 0.5
        probabilities = np.where(binary_fill_holes(leaf) & ~leaf, np.float32(1), probabilities)
        self.masks[row, ..., 0] = (255 * cv2.resize(probabilities, (SIDE, SIDE))).round()
        self.marked[row, 0] = True
        self.cuttable[row] = (probabilities > 0.8).mean() > max(0.03, 0.75 * (probabilities > 0.2).mean())

    def bare_ground(self) -> list[tuple[int, int, int]]:
        """Corners of the crop's photos with nothing green in them, as row, top and left."""
        found = []
        for row in self.rows(Kind.CROP).tolist():
            for top in (0, SIDE - PATCH):
                for left in (0, SIDE - PATCH):
                    window = (row, slice(top, top + PATCH, 4), slice(left, left + PATCH, 4))
                    red, green, blue = self.photos[window].astype(np.int16).transpose(2, 0, 1)
                    if (2 * green - red - blue > 20).mean() < 0.04 and self.masks[window].max() < 64:
                        found.append((row, top, left))
        return found


def load_stock(
    folder: Path, train: Dataset, others: Sequence[Sample], settings: Settings, drawn: bool
) -> Stock:
    """`others` are photos that are not of the crop."""
    samples = [*train.samples, *others]
    looks = [LOOKS[index % len(LOOKS)] for index in range(DRAWN_LEAVES if drawn else 0)]
    count = len(samples) + len(looks)
    cells = [(sample.source, sample.allowed) for sample in samples] + [("", frozenset())] * len(looks)
    sizes = Counter(cells)
    stock = Stock(
        photos=np.memmap(folder / "photos", np.uint8, "w+", shape=(count, SIDE, SIDE, 3)),
        masks=np.memmap(folder / "masks", np.uint8, "w+", shape=(count, SIDE, SIDE, 2)),
        aspects=np.ones(count),
        kinds=np.array([_kind(sample, settings) for sample in samples] + [Kind.DRAWN] * len(looks)),
        given=np.zeros((count, 2), bool),
        marked=np.zeros((count, 2), bool),
        cuttable=np.zeros(count, bool),
        healthy=np.zeros(count, bool),
        allowed=np.zeros((count, len(train.classes)), bool),
        # Between showing every photo equally and every source's every class equally.
        chances=np.array([sizes[cell] ** -0.5 for cell in cells]),
    )
    stock.allowed[: len(train.samples)] = train.allowed()
    diseases = [not info.healthy for info in train.classes]
    stock.healthy[:] = (stock.kinds == Kind.CROP) & ~stock.allowed[:, diseases].any(1)

    def store(row: int, photo: Pixels, mask: Pixels | None, marks: str) -> None:
        stock.aspects[row] = photo.shape[1] / photo.shape[0]
        stock.photos[row] = cv2.resize(photo, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        if mask is not None:
            stock.given[row] = "leaf" in marks, "lesion" in marks
            layers = np.dstack([mask >= LEAF, mask == LESION]) & stock.given[row]
            stock.masks[row] = cv2.resize(layers * np.uint8(255), (SIDE, SIDE))
            stock.cuttable[row] = stock.given[row, 0] and mask.any()

    def read(row: int, sample: Sample) -> None:
        store(
            row, read_photo(sample.path, SIDE), read_mask(sample.mask) if sample.mask else None, sample.marks
        )

    tasks = (delayed(read)(row, sample) for row, sample in enumerate(samples))
    reading = Parallel(-1, require="sharedmem", return_as="generator")(tasks)
    list(tqdm(reading, "Reading photos", len(samples), leave=False, disable=None))
    for row, look in enumerate(looks, len(samples)):
        leaf = draw_leaf(_FIRST_DRAWN_SEED + row, look)
        store(row, leaf.photo, leaf.mask, "leaf+lesion")
        stock.allowed[row] = [name == settings.drawn_classes.get(look) for name in train.class_names]

    # A healthy leaf has no lesions, and a thing has neither.
    stock.given[stock.healthy, 1] = True
    stock.given[stock.kinds == Kind.THING] = True
    stock.marked[:] = stock.given
    return stock


def _kind(sample: Sample, settings: Settings) -> Kind:
    if sample.allowed:
        return Kind.CROP
    return Kind.OTHER_LEAF if sample.mask or sample.source in settings.leafy_negatives else Kind.THING
