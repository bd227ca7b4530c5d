"""The photos that one folder or one CSV lists, each with its label as it was written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from cottonscout.photos import SUFFIXES, find_photos
from cottonscout_trainer.data.errors import DataError, some
from cottonscout_trainer.data.labels import Label, split_name
from cottonscout_trainer.data.samples import Marks, Sample, Split
from cottonscout_trainer.data.table import read_table

TABLE_NAME = "labels.csv"
_SYSTEM_FOLDERS = (".", "__", "@eaDir", "$RECYCLE", "System Volume Information", "lost+found")


class Entry(NamedTuple):
    sample: Sample
    label: Label = Label()
    marks_given: bool = False


@dataclass(frozen=True)
class Listing:
    folder: Path
    entries: list[Entry]
    class_folders: dict[Path, Label] = field(default_factory=dict)
    unlabelled: list[Path] = field(default_factory=list)


def list_photos(data: Path, required: Sequence[str]) -> Listing:
    """List a CSV with the `required` columns, a folder that holds one as labels.csv, or a photo folder."""
    data = Path(os.path.abspath(data))  # noqa: PTH100 (`resolve` would follow a link away from the photos)
    try:
        if (data / TABLE_NAME).is_file():
            data /= TABLE_NAME
        if not data.is_dir():
            listing = _list_table(data, required)
        elif "mask" in required:
            raise DataError(f"{data} has no {TABLE_NAME}: masks need a CSV with the columns path and mask")
        else:
            listing = _list_class_folders(data) if "label" in required else _list_any_photos(data)
    except OSError as error:
        raise DataError(f"{error.filename}: {error.strerror}") from error
    if not listing.entries:
        hint = " in class folders: it needs one subfolder a class" if listing.unlabelled else ""
        raise DataError(f"{data} has no photos{hint}")
    return listing


def _list_table(table: Path, required: Sequence[str]) -> Listing:
    parse_label, parse_split = cache(Label.parse), cache(_split_cell)
    entries = []
    for line, row in read_table(table, required):
        try:
            if empty := [column for column in required if not row[column]]:
                raise DataError(f"no {empty[0]} is given in the row {some(filter(None, row.values()), 2)}")
            sample = Sample(
                path=_path_cell(table, row["path"]),
                group=row.get("group", ""),
                source=row.get("source") or table.parent.name,
                split=parse_split(row.get("split", "")),
                mask=_path_cell(table, row["mask"]) if row.get("mask") else None,
                marks=_marks_cell(row.get("marks") or "leaf"),
            )
            label = parse_label(row["label"]) if "label" in required else Label()
        except DataError as error:
            raise DataError(f"{table}, line {line}: {error}") from None
        entries.append(Entry(sample, label, bool(row.get("marks"))))
    return Listing(table.parent, entries)


def _path_cell(table: Path, text: str) -> Path:
    return table.parent / text.replace("\\", "/")


def _split_cell(text: str) -> Split | None:
    if text and not split_name(text):
        raise DataError(f"the split {text!r} is not train, val or test")
    return split_name(text)


def _marks_cell(text: str) -> Marks:
    for marks in get_args(Marks):
        if "".join(text.lower().split()) == marks:
            return marks
    raise DataError(f"marks is {text!r}, and not one of {some(get_args(Marks))}")


def _list_class_folders(root: Path) -> Listing:
    listing = Listing(root, [])
    splits = {folder: split for folder in _subfolders(root) if (split := split_name(folder.name))}
    if splits:
        others = [folder for folder in _subfolders(root) if folder not in splits]
        if beside := [folder.name for folder in others if any(find_photos(folder))]:
            raise DataError(
                f"{root} has split folders, and also photos in {some(beside)}: move those into a split, "
                "or out of the way"
            )
    for parent in dict.fromkeys([root, *splits]):
        listing.unlabelled.extend(
            path
            for path in sorted(parent.iterdir())
            if path.suffix.lower() in SUFFIXES and path.name[0] != "."
        )
    for parent in splits or [root]:
        for folder in _subfolders(parent):
            label = listing.class_folders[folder] = Label.parse(folder.name)
            listing.entries.extend(
                Entry(
                    Sample(path, source=root.name, split=splits.get(parent) or _split_of(path, folder)), label
                )
                for path in find_photos(folder)
            )
    return listing


def _list_any_photos(root: Path) -> Listing:
    samples = (Sample(path, source=root.name, split=_split_of(path, root)) for path in find_photos(root))
    return Listing(root, [Entry(sample) for sample in samples])


def _split_of(photo: Path, folder: Path) -> Split | None:
    """The split that a subfolder names, as in healthy/train/1.jpg."""
    return next(filter(None, map(split_name, photo.parts[len(folder.parts) : -1])), None)


def _subfolders(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.iterdir() if path.is_dir() and not path.name.startswith(_SYSTEM_FOLDERS)
    )
