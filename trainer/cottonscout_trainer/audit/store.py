"""Prints and findings by the photos' content, on disk: they outlast the run and do not fill memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from cottonscout.errors import CottonscoutError
from cottonscout_trainer.audit.prints import FRAME_SIDE, Print

# Raise the number when prints or the rules for comparing them change.
FILE_NAME = "audit-2.sqlite"
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS prints (digest TEXT PRIMARY KEY, points, descriptors, thumbnail, channels, width);
CREATE TABLE IF NOT EXISTS families (digest TEXT PRIMARY KEY, family);
"""


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def has_print(self, digest: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM prints WHERE digest = ?", [digest]).fetchone())

    def add_print(self, digest: str, found: Print) -> None:
        row = [digest, *(part.tobytes() for part in found), found.thumbnail.shape[1]]
        self._db.execute("INSERT OR IGNORE INTO prints VALUES (?, ?, ?, ?, ?, ?)", row)

    def print_of(self, digest: str) -> Print:
        row = self._db.execute("SELECT * FROM prints WHERE digest = ?", [digest]).fetchone()
        return Print(
            np.frombuffer(row[1], np.float32).reshape(-1, 2),
            np.frombuffer(row[2], np.uint8).reshape(-1, 128),
            np.frombuffer(row[3], np.uint8).reshape(-1, row[5]),
            np.frombuffer(row[4], np.uint8).reshape(3, FRAME_SIDE, FRAME_SIDE),
        )

    def families_of(self, set_digest: str) -> list[int] | None:
        row = self._db.execute("SELECT family FROM families WHERE digest = ?", [set_digest]).fetchone()
        return np.frombuffer(row[0], np.int32).tolist() if row else None

    def add_families(self, set_digest: str, families: list[int]) -> None:
        row = [set_digest, np.array(families, np.int32).tobytes()]
        self._db.execute("INSERT OR REPLACE INTO families VALUES (?, ?)", row)


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    path = folder / FILE_NAME
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            connection.executescript(_SCHEMA)
            yield Store(connection)
    except sqlite3.Error as error:
        raise CottonscoutError(f"the audit's cache {path} failed: {error}. It is safe to delete") from error
