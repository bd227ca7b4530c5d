"""The photos that a person confirmed or corrected, as class folders that `train` reads."""

import re
from pathlib import Path

import msgspec
import tomlkit

from cottonscout.exports.job import Job
from cottonscout.logbook import LogError
from cottonscout.logbook.catalogue import Catalogue

_MAX_FOLDER_NAME = 60


def write(job: Job, path: Path) -> int:
    catalogue, written = job.log.catalogue(), 0
    folders: dict[str, str] = {}
    crops = set()
    path.mkdir()
    for record in job.records():
        if record.correction is None:
            continue
        label = record.correction.label
        if label not in folders:
            folders[label] = _folder_name(label, taken=[name.casefold() for name in folders.values()])
            (path / folders[label]).mkdir()
        (path / folders[label] / f"{record.id}.jpg").write_bytes(job.log.entry(record).photo)
        crops.add(model.crop if (model := catalogue.models.get(record.answer.model)) else "")
        written += 1
    if not written:
        raise LogError("no leaf has been confirmed or corrected yet; `cottonscout log correct` does both")
    crop = crops.pop() if len(crops) == 1 else ""
    (path / "classes.toml").write_text(_class_file(catalogue, folders, crop), encoding="utf-8")
    return written


def _folder_name(label: str, taken: list[str]) -> str:
    """A class's name can come from anybody's bundle or archive, so it must not be a path."""
    name = re.sub(r'[\x00-\x1f/\\:|*?"<>.]+', "_", label).strip("_ ")[:_MAX_FOLDER_NAME] or "class"
    return f"{name}_{len(taken)}" if name.casefold() in ("crop", *taken) else name


def _class_file(catalogue: Catalogue, folders: dict[str, str], crop: str) -> str:
    # The order stays the model's. Its evidence describes its own training set, so that is left out.
    ordered = [label for label in dict.fromkeys([*catalogue.classes, *folders]) if label in folders]
    tables = {
        folders[label]: {
            key: value
            for key, value in msgspec.structs.asdict(catalogue.info(label)).items()
            if value != "" and key not in ("name", "evidence", "evidence_note")
        }
        for label in ordered
    }
    return tomlkit.dumps({"crop": crop, **tables})
