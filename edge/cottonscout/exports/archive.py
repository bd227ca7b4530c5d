"""The backup: a zip of records, walks, classes, photos and masks. `merging` reads it."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cottonscout.exports.job import Job
from cottonscout.logbook.database import FORMAT
from cottonscout.logbook.records import Entry, Leg, Model

INDEX_NAME = "logbook.json"
RECORDS_NAME = "records.jsonl"
PHOTO_NAME = "photos/{}.jpg"
MASK_NAME = "masks/{}.png"


class Index(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    records: int
    legs: list[Leg]
    models: list[Model]


def write(job: Job, path: Path) -> int:
    tables = job.log.tables
    entries = map(job.log.entry, job.records(deleted=None))
    return write_archive(path, entries, lambda: (tables.legs(), tables.models().values()))


def write_archive(
    path: Path, entries: Iterable[Entry], context: Callable[[], tuple[Iterable[Leg], Iterable[Model]]]
) -> int:
    """`context` is asked last, so that it covers whatever was captured or moved in the meantime."""
    written, used = 0, set()
    # Members are left undated, since zip cannot hold the 1970 that a Pi may wake in.
    with ZipFile(path, "w") as archive, TemporaryFile(dir=path.parent) as lines:
        for entry in entries:
            record = entry.record
            archive.writestr(ZipInfo(PHOTO_NAME.format(record.id)), entry.photo)
            if entry.mask is not None:
                archive.writestr(ZipInfo(MASK_NAME.format(record.id)), entry.mask)
            lines.write(msgspec.json.encode(replace(record, field=None)) + b"\n")
            used |= {record.walk, record.answer.model}
            written += 1
        legs, models = context()
        index = Index(
            records=written,
            legs=[leg for leg in legs if leg.id in used],
            models=[model for model in models if model.id in used],
        )
        archive.writestr(ZipInfo(INDEX_NAME), msgspec.json.format(msgspec.json.encode(index)), ZIP_DEFLATED)
        archive.compression, archive.compresslevel = ZIP_DEFLATED, 1
        with archive.open(RECORDS_NAME, "w", force_zip64=True) as member:
            lines.seek(0)
            shutil.copyfileobj(lines, member)
    return written
