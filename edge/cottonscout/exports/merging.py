"""Restoring an archive, or merging another device's, into a log."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from cottonscout.exports.archive import Index
from cottonscout.exports.archive_reader import ArchiveReader
from cottonscout.exports.job import Progress, no_progress
from cottonscout.logbook import Logbook, Record
from cottonscout.logbook.edits import merged
from cottonscout.logbook.tables import Tables

_RECORDS_A_COMMIT = 200


class Imported(NamedTuple):
    added: int = 0
    updated: int = 0
    unchanged: int = 0


def import_archive(log: Logbook, path: str | os.PathLike[str], progress: Progress = no_progress) -> Imported:
    """A faulty archive changes nothing. An import that was interrupted is finished by running it again."""
    with closing(ArchiveReader(Path(path))) as archive:
        total = archive.index.records
        for record in progress(archive.records(), total, "Checking"):
            archive.check(record)
        with log.tables.writing():
            _merge_index(log.tables, archive.index)
        outcomes = Counter[str]()
        # Short commits let a scout go on capturing meanwhile.
        for batch in _batches(progress(archive.records(), total, "Importing")):
            with log.tables.writing():
                outcomes.update(_merge_record(log.tables, archive, record) for record in batch)
    return Imported(**outcomes)


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    remaining = iter(records)
    return iter(lambda: list(islice(remaining, _RECORDS_A_COMMIT)), [])


def _merge_index(tables: Tables, index: Index) -> None:
    legs, models = {leg.id: leg for leg in tables.legs()}, tables.models()
    for leg in index.legs:
        if (leg := merged(legs.get(leg.id, leg), leg)) != legs.get(leg.id):
            tables.put_leg(leg)
    for model in index.models:
        if (model := merged(models.get(model.id, model), model)) != models.get(model.id):
            tables.put_model(model)


def _merge_record(tables: Tables, archive: ArchiveReader, theirs: Record) -> str:
    ours = tables.record(theirs.id)
    if ours is None:
        tables.insert(archive.entry(theirs))
        return "added"
    ours = replace(ours, field=None)
    record = merged(ours, replace(theirs, field=None))
    if record == ours:
        return "unchanged"
    tables.update(record)
    if record.answer != ours.answer:
        tables.update_mask(record.id, archive.entry(theirs).mask)
    return "updated"
