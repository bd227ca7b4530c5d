"""How well and how fast the audit finds copies, each time with an empty cache.

    python benchmarks/audit_copies.py published ../shared/data/as-published/six-class
    python benchmarks/audit_copies.py edited ../shared/data/cotton ../shared/data/masks --photos 26350
    python benchmarks/audit_copies.py peers ../shared/data/as-published/six-class

`peers` needs `pip install imagehash`.
"""

import argparse
import itertools
import re
import resource
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image
from scipy.sparse.csgraph import connected_components

from cottonscout.photos import read_photo
from cottonscout_trainer.audit.copies import find_copies
from cottonscout_trainer.data.reading import read_dataset, read_negatives

VARIANTS = 7


def pairs(keys: list) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(keys).values())


def agreement(families: list, parents: list) -> str:
    """Over pairs of photos: of those joined, how many share a parent; and the reverse."""
    both = pairs(list(zip(families, parents, strict=True)))
    return f"precision {both / max(1, pairs(families)):.1%}, recall {both / pairs(parents):.1%}"


def audited(paths: list[Path]) -> list[int]:
    with TemporaryDirectory() as cache:
        wall, cpu = time.perf_counter(), time.process_time()
        found = find_copies(paths, Path(cache)).families
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        start = time.perf_counter()
        find_copies(paths, Path(cache))
        again = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"{len(paths)} photos: {wall:.0f} s, {cpu:.0f} s of CPU, {peak:.0f} MB at most; cached, {again:.1f} s"
    )
    return [found[path] for path in paths]


def named_parents(paths: list[Path]) -> list[tuple[str, str]]:
    """In the six-class set, the number in a file's name is that of its parent photo."""
    return [(path.parent.name, re.findall(r"\d+", path.name)[0]) for path in paths]


def published(data: Path) -> None:
    samples = read_dataset(data).samples
    paths = [sample.path for sample in samples]
    families, parents = audited(paths), named_parents(paths)
    trained = {family for family, s in zip(families, samples, strict=True) if s.split == "train"}
    leaked = [family in trained for family, s in zip(families, samples, strict=True) if s.split != "train"]
    print(f"{agreement(families, parents)}; {np.mean(leaked):.1%} of validation photos have a copy in train")
    numbers = Counter(family for family, _ in set(zip(families, parents, strict=True)))
    print(f"{sum(count > 1 for count in numbers.values())} families hold more than one parent number")


def edit(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mirrored or not, rotated, zoomed, recoloured and resized, all at once."""
    height, width = photo.shape[:2]
    size = rng.uniform(200, 320) / max(height, width)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(0, 360), size * rng.uniform(0.9, 1.5))
    turn[:, 2] += np.array([width, height]) * ((size - 1) / 2 + size * rng.uniform(-0.08, 0.08, 2))
    moved = cv2.warpAffine(photo, turn, (round(width * size), round(height * size)))
    tones = (np.linspace(0, 1, 256)[:, None, None] ** rng.uniform(0.7, 1.4) * rng.uniform(200, 300, 3)).clip(
        0, 255
    )
    return cv2.LUT(cv2.flip(moved, 1) if rng.random() < 0.5 else moved, tones.astype(np.uint8))


def edited(tables: list[Path], count: int) -> None:
    """Edits of one photo from each group, with the originals left out."""
    rng = np.random.default_rng(0)
    originals = list({(table, s.group): s.path for table in tables for s in read_negatives(table)}.values())
    if count > VARIANTS * len(originals):
        sys.exit(f"these photos make {VARIANTS * len(originals)} edits at most")
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(count)]
        for start, index in zip(range(0, count, VARIANTS), rng.permutation(len(originals)), strict=False):
            photo = read_photo(originals[index], 224)
            for path in paths[start : start + VARIANTS]:
                Image.fromarray(edit(photo, rng)).save(path, quality=int(rng.integers(50, 95)))
        print(agreement(audited(paths), [number // VARIANTS for number in range(count)]))


def peers(data: Path) -> None:
    import imagehash

    paths = [sample.path for sample in read_dataset(data).samples]
    start = time.process_time()
    turns = [None, *Image.Transpose]
    hashes = []
    for path in paths:
        small = Image.open(path).convert("L").resize((32, 32), Image.Resampling.LANCZOS)
        hashes.append(
            [imagehash.phash(small if turn is None else small.transpose(turn)).hash.ravel() for turn in turns]
        )
    signs = np.array(hashes, np.float32) * 2 - 1
    bits_apart = (64 - np.max([signs[:, 0] @ signs[:, turn].T for turn in range(len(turns))], 0)) / 2
    print(f"ImageHash pHash, in all eight flips and turns: {time.process_time() - start:.0f} s of CPU")
    for bits in (6, 10, 14):
        families = connected_components(bits_apart <= bits, directed=False)[1].tolist()
        print(f"  within {bits} bits: {agreement(families, named_parents(paths))}")

    sample = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths[:: len(paths) // 40]]
    descriptors = [cv2.SIFT.create(200).detectAndCompute(grey, None)[1] for grey in sample]
    start, matcher = time.process_time(), cv2.BFMatcher()
    tried = [len(matcher.knnMatch(*pair, 2)) for pair in itertools.combinations(descriptors, 2)]
    seconds = (time.process_time() - start) / len(tried) * pairs([0] * len(paths))
    print(f"OpenCV SIFT matching of every pair, from {len(tried)} pairs: {seconds:.0f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["published", "edited", "peers"])
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--photos", type=int, default=2635)
    arguments = parser.parse_args()
    if arguments.what == "edited":
        edited(arguments.data, arguments.photos)
    else:
        {"published": published, "peers": peers}[arguments.what](arguments.data[0])
