"""What a report shows of single leaves: a fair choice of photos, the notes and the positions."""

import base64
import io
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

from PIL import Image

from cottonscout.errors import PhotoError
from cottonscout.logbook import Logbook, Record, Walk
from cottonscout.logbook.catalogue import Catalogue
from cottonscout.logbook.entries import entry_photo
from cottonscout.manifest import ClassInfo

MAX_NOTES = 50
THUMBNAIL_SIDE = 480
HEALTHY, UNSURE = ":healthy", ":unsure"


class Point(NamedTuple):
    latitude: float
    longitude: float
    group: str
    """A condition's name, `HEALTHY` or `UNSURE`."""
    spot_check: bool


class Photo(NamedTuple):
    record: Record
    address: str | None


@dataclass
class Leaves:
    count: int = 0
    noted: int = 0
    scouts: set[str] = field(default_factory=set)
    models: set[str] = field(default_factory=set)
    conditions: list[ClassInfo] = field(default_factory=list)
    notes: list[Record] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    photos: list[Photo] = field(default_factory=list)


def gather(
    log: Logbook, catalogue: Catalogue, photos: int, field: str | None = None, walk: Walk | None = None
) -> Leaves:
    leaves = Leaves()
    groups: dict[str, list[Record]] = defaultdict(list)
    sizes = Counter[str]()
    for record in log.records(field, walk):
        if record.note:
            leaves.noted += 1
            leaves.notes += [record] if leaves.noted <= MAX_NOTES else []
        if record.refused:
            continue
        info = catalogue.info(record.label, record.answer.model) if record.label else None
        group = UNSURE if info is None else HEALTHY if info.healthy else info.name
        if info and not info.healthy and group not in groups:
            leaves.conditions.append(info)
        leaves.count += 1
        leaves.scouts |= {record.scout} - {""}
        leaves.models.add(record.answer.model)
        if at := record.position:
            leaves.points.append(Point(at.latitude, at.longitude, group, record.kind == "spot_check"))
        sizes[group] += 1
        groups[group].append(record)
        if len(groups[group]) > 2 * photos:
            groups[group] = _most_telling(groups[group], photos)

    # Each condition gets a photo before any gets a second, and one healthy leaf is there to compare with.
    order = sorted(groups, key=lambda group: (group == HEALTHY, group == UNSURE, -sizes[group]))
    ranked = [_most_telling(groups[group], 1 if group == HEALTHY else photos) for group in order]
    chosen = {record.id for record in [*filter(None, chain(*zip_longest(*ranked)))][:photos]}
    leaves.photos = [
        Photo(record, _thumbnail(log, record)) for record in chain(*ranked) if record.id in chosen
    ]
    return leaves


def _most_telling(records: list[Record], count: int) -> list[Record]:
    return sorted(
        records,
        key=lambda record: (
            record.correction is not None,
            record.severity_percent or 0,
            record.answer.confidence,
        ),
        reverse=True,
    )[:count]


def _thumbnail(log: Logbook, record: Record) -> str | None:
    try:
        image = Image.fromarray(entry_photo(log.entry(record)))
    except PhotoError:
        return None
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=75)
    return f"data:image/jpeg;base64,{base64.b64encode(stream.getvalue()).decode()}"
