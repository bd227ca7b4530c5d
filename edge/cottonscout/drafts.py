"""Writing a file or a folder so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write at, which takes the place of `path` once it is on the disk."""
    path = path.resolve()
    with TemporaryDirectory(prefix=".cottonscout-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        _sync(draft)
        draft.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
