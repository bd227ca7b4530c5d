"""From files to their content's digests and their families of copies."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from cottonscout.bundle import checksum
from cottonscout.errors import PhotoError
from cottonscout.photos import read_photo
from cottonscout_trainer.audit.families import find_families
from cottonscout_trainer.audit.prints import SIDE, Print, take_print
from cottonscout_trainer.audit.store import open_store
from cottonscout_trainer.threads import in_threads


@dataclass(frozen=True)
class Copies:
    digests: dict[Path, str]
    """The SHA-256 of each file that can be read."""
    families: dict[Path, int]
    """Copies of one picture share a number."""
    unreadable: dict[Path, str]


def find_copies(paths: Sequence[Path], cache: Path) -> Copies:
    paths = list(dict.fromkeys(paths))
    digests, unreadable = {}, {}
    for path, digest in zip(paths, in_threads(_digest, paths, "Reading files"), strict=True):
        if isinstance(digest, OSError):
            unreadable[path] = f"{path}: {digest.strerror}"
        else:
            digests[path] = digest

    with open_store(cache) as store, _no_library_threads():
        new = [path for path, digest in digests.items() if not store.has_print(digest)]
        for path, found in zip(new, in_threads(_print, new, "Finding keypoints"), strict=True):
            if isinstance(found, PhotoError):
                unreadable[path] = str(found)
                del digests[path]
            else:
                store.add_print(digests[path], found)

        # In digest order, the answer depends on neither the files' names nor their order.
        contents = sorted(set(digests.values()))
        whole = hashlib.sha256("".join(contents).encode()).hexdigest()
        families = store.families_of(whole) if contents else []
        if families is None:
            families = find_families(len(contents), lambda index: store.print_of(contents[index]))
            store.add_families(whole, families)
    family_of = dict(zip(contents, families, strict=True))
    return Copies(digests, {path: family_of[digest] for path, digest in digests.items()}, unreadable)


@contextmanager
def _no_library_threads() -> Iterator[None]:
    """On arrays this small, their threads only spin and wait: many times over on a busy machine."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(threads)


def _digest(path: Path) -> str | OSError:
    try:
        return checksum(path)
    except OSError as error:
        return error


def _print(path: Path) -> Print | PhotoError:
    try:
        return take_print(read_photo(path, SIDE))
    except PhotoError as error:
        return error
