"""`--out DIR`: a bundle, with the record of the run that made it and that run's checkpoints."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from cottonscout.bundle import MANIFEST_NAME, Bundle
from cottonscout.errors import CottonscoutError
from cottonscout_trainer.data.listing import TABLE_NAME
from cottonscout_trainer.data.saved_split import OTHERS_NAME, SPLIT_NAME, write_split
from cottonscout_trainer.pipeline.plan import Plan
from cottonscout_trainer.recipes import Section

WORK_NAME = "checkpoints"
_MARKER = ".cottonscout-train"
_RECORD_NAME = "run.json"


class OutError(CottonscoutError):
    """The folder cannot be trained into."""


class Record(msgspec.Struct):
    """What a finished fit leaves for the report, so that scoring it again needs no fit."""

    key: str
    curves: dict[str, dict[str, list[Any]]]
    sections: tuple[Section, ...]
    conversions: list[dict[str, Any]]


def run_key(plan: Plan, recipe: str, settings: msgspec.Struct) -> str:
    """Checkpoints lie under this, so that a run never resumes from other data or settings."""
    return hashlib.sha256(msgspec.json.encode([plan.content, plan.seed, recipe, settings])).hexdigest()[:16]


def require_ours(out: Path, data: Sequence[Path] = ()) -> None:
    """Only a new or empty folder, or one that `train` made, is written to."""
    for folder in data:
        if out.resolve().is_relative_to(folder.resolve()) and not (folder / TABLE_NAME).is_file():
            raise OutError(f"--out {out} is inside {folder}, where it would be read as a class: name another")
    if out.exists() and not out.is_dir():
        raise OutError(f"--out {out} is a file: name a new or empty folder")
    ours = (out / WORK_NAME / _MARKER).exists() or all(
        (out / name).exists() for name in (MANIFEST_NAME, SPLIT_NAME)
    )
    if out.exists() and not ours and any(not path.name.startswith(".") for path in out.iterdir()):
        raise OutError(f"--out {out} holds files that are not a training run's: name a new or empty folder")


def claim(out: Path) -> FileLock:
    """Mark the folder as a run's, and keep a second run out of it until the lock is released."""
    require_ours(out)
    (out / WORK_NAME).mkdir(parents=True, exist_ok=True)
    (out / WORK_NAME / _MARKER).touch()
    lock = FileLock(out / WORK_NAME / ".lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise OutError(f"another run is training into {out}") from None
    return lock


def finished_record(out: Path, key: str) -> Record | None:
    """The record of the model that is in the folder, if the run with this key made it."""
    path = out / WORK_NAME / _RECORD_NAME
    if not (path.is_file() and (out / MANIFEST_NAME).is_file()):
        return None
    record = msgspec.json.decode(path.read_bytes(), type=Record)
    return record if record.key == key else None


def publish(staged: Bundle, out: Path, plan: Plan, record: Record) -> Bundle:
    """Move a finished bundle into the folder. Until now, the model that it replaces was whole."""
    old = _files_of_model(out)
    (out / MANIFEST_NAME).unlink(missing_ok=True)
    for path in old:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    write_split(out, plan.dataset, plan.audit.digests, (*plan.masks, *plan.negatives))
    # Recipes' tables may hold numpy's numbers.
    encoded = msgspec.json.encode(record, enc_hook=lambda value: value.tolist())
    (out / WORK_NAME / _RECORD_NAME).write_bytes(encoded)
    for path in sorted(staged.folder.iterdir(), key=lambda path: path.name == MANIFEST_NAME):
        path.replace(out / path.name)
    staged.folder.rmdir()
    for stale in (out / WORK_NAME).iterdir():
        if stale.is_dir() and stale.name != record.key:
            shutil.rmtree(stale)
    return Bundle.open(out)


def _files_of_model(out: Path) -> list[Path]:
    """What `train` and `convert` wrote of the model, all of which is named after its tier."""
    made = [path for tier in ("fast", "careful") for path in out.glob(f"{tier}.*")]
    return [*made, out / OTHERS_NAME, out / "report.html", out / "report.json"]
