"""The SQLite file: its schema, its transactions, and its failures in plain words."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from cottonscout.errors import CottonscoutError
from cottonscout.versions import check_format

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"CtSc", "big")
WAIT_S = 10.0

# `body` is the whole item as JSON; the other columns are copies that queries need.
_SCHEMA = (
    """CREATE TABLE records (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time REAL NOT NULL, walk TEXT,
        deleted INTEGER NOT NULL, kind TEXT NOT NULL, refused INTEGER NOT NULL, label TEXT,
        reviewed INTEGER NOT NULL, model TEXT NOT NULL, severity REAL, body TEXT NOT NULL)""",
    "CREATE INDEX history ON records (time, number, deleted, walk)",
    "CREATE INDEX tally ON records (deleted, walk, kind, refused, label, reviewed, model, severity)",
    # Photos share their record's transaction, so neither can exist without the other.
    "CREATE TABLE pictures (number INTEGER PRIMARY KEY REFERENCES records, mask BLOB, photo BLOB NOT NULL)",
    """CREATE TABLE legs (
        id TEXT PRIMARY KEY, field_key TEXT NOT NULL, field TEXT NOT NULL, body TEXT NOT NULL)""",
    "CREATE TABLE models (id TEXT PRIMARY KEY, body TEXT NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_ELSEWHERE = "or set COTTONSCOUT_HOME to another folder"
_READ_ONLY = f"cannot be opened for writing: check the permissions of it and its folder, {_ELSEWHERE}"
# Python 3.10 gives no error codes, so SQLite's fixed messages stand in for them.
_CAUSES = {
    "disk is full": f"cannot grow: the disk is full. Earlier records are safe. Free some space, {_ELSEWHERE}",
    "disk I/O error": "cannot be read or written: the disk is full or failing. Copy the log to another disk",
    "readonly database": _READ_ONLY,
    "unable to open": _READ_ONLY,
    "is locked": "is held by another program. Nothing was changed. Let that finish, then try again",
}


class LogError(CottonscoutError):
    """The log, an export or an archive cannot be read, written or changed as asked."""


class Database:
    """One connection that threads may share.

    It uses a rollback journal, not WAL: the log then stays one file, which can be read on a full or
    read-only disk. In return, nothing may hold a transaction for long.
    """

    def __init__(self, path: Path, wait_s: float = WAIT_S) -> None:
        self.path = path
        self._lock = threading.RLock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LogError(f"the log's folder {path.parent} cannot be made: {error.strerror}") from error
        with self.explained():
            self._link = sqlite3.connect(path, timeout=wait_s, isolation_level=None, check_same_thread=False)
        try:
            self._prepare()
        except LogError:
            self.close()
            raise

    def _prepare(self) -> None:
        # EXTRA also syncs the journal's removal, without which a power cut could undo a commit.
        for setting in ("synchronous = EXTRA", "fullfsync = ON", "trusted_schema = OFF", "page_size = 16384"):
            self.run(f"PRAGMA {setting}")
        if self._is_blank():
            with self.writing():
                if self._is_blank():
                    for statement in _SCHEMA:
                        self.run(statement)
        if self.run("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise LogError(f"{self.path} is not a cottonscout log. Move it aside, {_ELSEWHERE}")
        check_format(f"the log {self.path}", self.run("PRAGMA user_version")[0][0], FORMAT, LogError)

    def _is_blank(self) -> bool:
        return self.run("PRAGMA schema_version") == [(0,)]

    def close(self) -> None:
        with self._lock:
            self._link.close()

    def run(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock, self.explained():
            return self._link.execute(statement, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, and on the disk when it ends."""
        with self._lock, self.explained(), self._link:
            self._link.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
            cause = next((text for sign, text in _CAUSES.items() if sign in str(error)), None)
            raise (LogError(f"the log {self.path} {cause}") if cause else self.damaged(str(error))) from error

    def damaged(self, sign: str) -> LogError:
        return LogError(
            f"the log {self.path} is damaged ({sign[:80]!r}). Run `cottonscout log rescue --out "
            "rescued.zip`, move the log aside, then import that and your latest archive"
        )
