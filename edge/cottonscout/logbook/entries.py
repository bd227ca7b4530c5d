"""Entries from diagnoses, and pictures from entries. None of it waits on the log."""

import hashlib
import io
import os
import uuid
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cottonscout.diagnosis import Diagnosis
from cottonscout.errors import PhotoError
from cottonscout.logbook.records import Answer, Entry, Record
from cottonscout.masks import severity_percent
from cottonscout.photos import Pixels, open_photo
from cottonscout.position.exif import photo_fix
from cottonscout.position.fix import Fix
from cottonscout.text import storable

PHOTO_SIDE = 1280
JPEG_QUALITY = 88
_KEEP_FILE_BYTES = 300_000


def capture_entry(diagnosis: Diagnosis, frame: Pixels, fix: Fix) -> Entry:
    """The entry for a camera's frame. Give a replayed frame `clock_fix()`, not the live position."""
    return _entry(uuid.uuid4(), diagnosis, _jpeg(frame), fix, diagnosis.source)


def file_entry(diagnosis: Diagnosis, frame: Pixels, path: str | os.PathLike[str]) -> Entry:
    """The entry for a file that decoded to `frame`. Its id comes from its bytes, so copies share one."""
    with open_photo(path) as image:
        exif = Image.Image.getexif(image)  # A PNG's own method would decode it a second time.
        fix = photo_fix(exif)
        # A small, plain JPEG is kept as it is. One with metadata is not, as exports would pass that on.
        plain = image.format == "JPEG" and image.mode == "RGB" and max(image.size) <= PHOTO_SIDE
        plain = plain and not exif and image.info.keys().isdisjoint(("xmp", "photoshop", "comment"))
        with Path(path).open("rb") as stream:
            start = stream.read(_KEEP_FILE_BYTES)
            digest = hashlib.sha256(start)
            while block := stream.read(1 << 18):
                digest.update(block)
    photo = start if plain and len(start) < _KEEP_FILE_BYTES else _jpeg(frame)
    record_id = uuid.uuid5(uuid.NAMESPACE_URL, f"sha256:{digest.hexdigest()}")
    return _entry(record_id, diagnosis, photo, fix, str(Path(path).absolute()))


def entry_photo(entry: Entry) -> Pixels:
    return _decoded(entry, entry.photo, "JPEG", "RGB")


def entry_mask(entry: Entry) -> Pixels | None:
    """Like a diagnosis's mask, it spans the photo on a coarser grid."""
    return None if entry.mask is None else _decoded(entry, entry.mask, "PNG", "L")


def _entry(record_id: uuid.UUID, diagnosis: Diagnosis, photo: bytes, fix: Fix, source: str | None) -> Entry:
    mask = diagnosis.mask
    printed = diagnosis.to_dict()
    lesions = None if mask is None else severity_percent(mask)
    answer = Answer(
        verdict=diagnosis.verdict,
        reason=diagnosis.reason,
        probabilities=printed["probabilities"],
        severity_percent=printed["severity_percent"],
        lesion_percent=None if lesions is None else round(lesions, 1),
        model=diagnosis.model,
        tier=diagnosis.tier,
        latency_ms=printed["latency_ms"],
        stages_ms={stage: round(ms, 2) for stage, ms in diagnosis.stages_ms.items()},
    )
    record = Record(
        id=str(record_id),
        time=fix.time,
        time_source=fix.time_source,
        position=fix.position,
        source=source and storable(source),
        answer=answer,
    )
    return Entry(record, photo, None if mask is None else cv2.imencode(".png", mask)[1].tobytes())


def _jpeg(frame: Pixels) -> bytes:
    picture: cv2.typing.MatLike = frame
    while max(picture.shape) > PHOTO_SIDE:  # Halving is several times quicker than any other area filter.
        height, width = max(1, picture.shape[0] // 2), max(1, picture.shape[1] // 2)
        picture = cv2.resize(
            picture[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
        )
    picture = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def _decoded(entry: Entry, content: bytes, kind: str, mode: str) -> Pixels:
    try:
        with Image.open(io.BytesIO(content), formats=[kind]) as image:
            return np.asarray(image.convert(mode))
    except (OSError, ValueError, SyntaxError) as error:
        raise PhotoError(f"a picture of record {entry.record.short_id} is damaged") from error
