"""The backup: a zip of records, walks, classes, photos and masks. `merging` reads it."""

import io
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from PIL import Image

from cottonscout.exports.job import Job
from cottonscout.logbook.database import FORMAT
from cottonscout.logbook.records import Entry, Leg, Model, Record

INDEX_NAME = "logbook.json"
RECORDS_NAME = "records.jsonl"
PHOTO_NAME = "photos/{}.jpg"
MASK_NAME = "masks/{}.png"
MAX_SIDE = 8192


class Index(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    records: int
    legs: list[Leg]
    models: list[Model]


def write(job: Job, path: Path) -> int:
    tables = job.log.tables

    def restorable(record: Record) -> Entry:
        """A backup that `import` would refuse must fail now, not on the day that it is needed."""
        entry = job.log.entry(record)
        if fault := "its walk is missing" if record.walk and record.field is None else picture_fault(entry):
            raise tables.damaged(f"record {record.short_id}: {fault}")
        return entry

    entries = map(restorable, job.records(deleted=None))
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


def picture_fault(entry: Entry) -> str | None:
    for name, content, kind in (("photo", entry.photo, "JPEG"), ("mask", entry.mask, "PNG")):
        try:
            if content is not None and max(Image.open(io.BytesIO(content), formats=[kind]).size) > MAX_SIDE:
                return f"its {name} is over {MAX_SIDE} pixels a side"
        except (OSError, ValueError, TypeError, Image.DecompressionBombError):
            return f"its {name} is not a readable {kind}"
    return None
