"""An archive of whatever can still be read in a damaged log. The log itself is only read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from cottonscout.exports.archive import picture_fault, write_archive
from cottonscout.exports.job import Progress, no_progress
from cottonscout.logbook.database import FORMAT, LogError
from cottonscout.logbook.edits import Stored
from cottonscout.logbook.records import Entry, Leg, Model, Record
from cottonscout.manifest import ClassInfo
from cottonscout.versions import check_format

_UNREADABLE = (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError, TypeError)
# No record takes less room than this, which bounds the search when the tables' own counts are lost.
_SMALLEST_RECORD_BYTES = 500


class Rescued(NamedTuple):
    saved: int
    lost: int | None
    """None when the damage hides how many records there were."""


def rescue(path: Path, out: Path, progress: Progress = no_progress) -> Rescued:
    if not path.is_file():
        raise LogError(f"there is no log at {path}")
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as link:
        link.execute("PRAGMA writable_schema = ON")  # SQLite then reads a file that was cut short.
        with suppress(*_UNREADABLE):
            (version,) = link.execute("PRAGMA user_version").fetchone()
            check_format(f"the log {path}", version, FORMAT, LogError)
        legs = {leg.id: leg for leg in _readable(link, "legs", Leg)}
        models = {model.id: model for model in _readable(link, "models", Model)}
        total = _last_number(link)
        last = total or path.stat().st_size // _SMALLEST_RECORD_BYTES
        found = (_entry(link, number) for number in progress(range(1, last + 1), last, "Rescuing"))
        entries = (_made_whole(entry, legs, models) for entry in found if entry)
        saved = write_archive(out, entries, lambda: (legs.values(), models.values()))
    if not saved:
        raise LogError(f"no record of {path} can be read. Move it aside and import your latest archive")
    return Rescued(saved, None if total is None else total - saved)


def _readable(link: sqlite3.Connection, table: str, kind: type[Stored]) -> Iterator[Stored]:
    with suppress(*_UNREADABLE):
        for (body,) in link.execute(f"SELECT CAST(body AS BLOB) FROM {table}"):
            with suppress(*_UNREADABLE):
                yield msgspec.json.decode(body, type=kind)


def _last_number(link: sqlite3.Connection) -> int | None:
    """Records are numbered from 1 and never removed, so any table or index that is whole gives it."""
    for query in ("count(*) FROM records", "max(number) FROM records", "max(number) FROM pictures"):
        with suppress(*_UNREADABLE):
            return link.execute(f"SELECT {query}").fetchone()[0]
    return None


def _entry(link: sqlite3.Connection, number: int) -> Entry | None:
    query = (
        "SELECT CAST(body AS BLOB), photo, mask FROM records JOIN pictures USING (number) WHERE number = ?"
    )
    with suppress(*_UNREADABLE):
        body, photo, mask = link.execute(query, [number]).fetchone()
        entry = Entry(msgspec.json.decode(body, type=Record), photo, mask)
        return None if picture_fault(entry) else entry
    return None


def _made_whole(entry: Entry, legs: dict[str, Leg], models: dict[str, Model]) -> Entry:
    """Stand in for a lost walk or model. The stand-ins have no stamps, so an older archive's copies win."""
    record, answer = entry.record, entry.record.answer
    if answer.model not in models:
        classes = tuple(ClassInfo(name, healthy=name == "healthy") for name in answer.probabilities)
        models[answer.model] = Model(id=answer.model, classes=classes)
    if record.walk and record.walk not in legs:
        stamps = {name: stamp for name, stamp in record.edited.items() if name != "walk"}
        record = replace(record, walk=None, edited=stamps)
    return Entry(record, entry.photo, entry.mask)
