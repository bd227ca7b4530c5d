"""From the DATA, --masks and --negatives arguments to samples whose files exist."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cottonscout.manifest import ClassInfo
from cottonscout.masks import LESION
from cottonscout_trainer.data.class_file import CLASS_FILE_NAME, default_info, read_class_file
from cottonscout_trainer.data.errors import DataError, some
from cottonscout_trainer.data.labels import names_by_key, spelling_key
from cottonscout_trainer.data.listing import Entry, Listing, list_photos
from cottonscout_trainer.data.mask_file import read_mask
from cottonscout_trainer.data.samples import Dataset, Sample

log = logging.getLogger(__name__)

Location = str | os.PathLike[str]


def read_dataset(*data: Location, sources: Sequence[str] = (), class_file: Location | None = None) -> Dataset:
    """Join folders and CSVs of labelled photos. The classes are those that the kept labels name."""
    listings = [list_photos(Path(location), ("path", "label")) for location in data]
    entries = _entries(listings, sources)
    labels = {entry.label for entry in entries}
    named = names_by_key(name for label in labels if not label.negated for name in label.names)
    denied = {name for label in labels if label.negated for name in label.names}
    if unknown := sorted(name for name in denied if spelling_key(name) not in named):
        raise DataError(f"a label says not:{unknown[0]}, and no photo is labelled {unknown[0]}")
    empty = [
        folder
        for listing in listings
        for folder, label in listing.class_folders.items()
        if not sources and not all(spelling_key(name) in named for name in label.names)
    ]
    if empty:
        raise DataError(f"a class has no photos: {some(empty)}. Add some, or remove the folder")
    if len(named) < 2:
        raise DataError(f"the only class is {some(named.values())}: a model needs two or more to tell apart")

    beside = [path for listing in listings if (path := listing.folder / CLASS_FILE_NAME).is_file()]
    files = [read_class_file(path) for path in ([Path(class_file)] if class_file else beside)]
    described: dict[str, ClassInfo] = {}
    for info in (info for file in files for info in file.classes):
        described.setdefault(spelling_key(info.name), info)
    classes = [info for key, info in described.items() if key in named]
    plain = sorted(name for key, name in named.items() if key not in described)
    if described and plain:
        log.warning("%s does not describe %s", CLASS_FILE_NAME, some(plain))
    crop = next((file.crop for file in files if file.crop), "")
    if plain:
        # Only a whole description sets the order, so that describing one more class needs no new fit.
        classes = sorted([*classes, *map(default_info, plain)], key=lambda info: info.name)
    return _labelled(entries, tuple(classes), crop)


def read_for_classes(data: Location, classes: Sequence[ClassInfo], sources: Sequence[str] = ()) -> Dataset:
    """Read photos for a trained model. A name that it does not know stays in `allowed` as it is."""
    return _labelled(_entries([list_photos(Path(data), ("path", "label"))], sources), tuple(classes))


def read_masks(table: Location) -> tuple[Sample, ...]:
    """Leaves with masks, from a CSV of path and mask, and optionally marks, source, group and split."""
    return tuple(entry.sample for entry in _entries([list_photos(Path(table), ("path", "mask"))]))


def read_negatives(data: Location) -> tuple[Sample, ...]:
    """Photos of anything but the crop: a folder, or a CSV of path, and optionally source, group and split."""
    return tuple(entry.sample for entry in _entries([list_photos(Path(data), ("path",))]))


def _labelled(entries: list[Entry], classes: tuple[ClassInfo, ...], crop: str = "") -> Dataset:
    names = names_by_key(info.name for info in classes)
    allowed = {label: label.allowed(names) for label in {entry.label for entry in entries}}
    samples = (replace(entry.sample, allowed=allowed[entry.label]) for entry in entries)
    return Dataset(classes, tuple(dict.fromkeys(samples)), crop)


def _entries(listings: Sequence[Listing], sources: Sequence[str] = ()) -> list[Entry]:
    entries = []
    for number, listing in enumerate(listings, 1):
        if listing.unlabelled:
            log.warning("Left out, since they are in no class folder: %s", some(listing.unlabelled))
        # Group 7 of one file is not group 7 of the next.
        prefix = f"{number}:" if number > 1 else ""
        for entry in listing.entries:
            sample = entry.sample
            group = prefix + sample.group if sample.group else str(sample.path)
            entries.append(entry._replace(sample=replace(sample, group=group)))
    entries = _from_sources(entries, sources)
    _require_files(entry.sample for entry in entries)
    return _with_marks(entries)


def _from_sources(entries: list[Entry], wanted: Sequence[str]) -> list[Entry]:
    """Keep the wanted sources, or all, with each under one spelling."""
    keys = {source: spelling_key(source) for source in {entry.sample.source for entry in entries}}
    names = names_by_key(keys)
    if absent := [source for source in wanted if spelling_key(source) not in names]:
        raise DataError(
            f"no photo has the source {some(absent)}; there are {some(sorted(names.values()), 20)}"
        )
    kept = {spelling_key(source) for source in wanted} or set(names)
    return [
        entry._replace(sample=replace(entry.sample, source=names[key]))
        for entry in entries
        if (key := keys[entry.sample.source]) in kept
    ]


def _require_files(samples: Iterable[Sample]) -> None:
    paths = (path for sample in samples for path in (sample.path, sample.mask) if path)
    # Unlike Path.is_file, this is also False for a name that is too long to be one.
    if missing := [path for path in paths if not os.path.isfile(path)]:  # noqa: PTH113
        raise DataError(f"missing file: {some(missing)}. A CSV's paths start from the CSV's own folder")


def _with_marks(entries: list[Entry]) -> list[Entry]:
    """Where `marks` is not given, a source has marked lesions if any of its masks shows one."""
    unsaid = [
        (entry.sample.source, mask)
        for entry in entries
        if (mask := entry.sample.mask) and not entry.marks_given
    ]
    with_lesions: set[str] = set()
    for source, mask in unsaid:
        if source not in with_lesions and read_mask(mask).max() == LESION:
            with_lesions.add(source)
    return [
        entry._replace(sample=replace(entry.sample, marks="leaf+lesion"))
        if entry.sample.mask and not entry.marks_given and entry.sample.source in with_lesions
        else entry
        for entry in entries
    ]
