"""The log in forms that other programs and people can use. An export appears whole or not at all."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from cottonscout.drafts import replacing
from cottonscout.exports.job import Job, Progress, no_progress
from cottonscout.logbook import Logbook, LogError, Walk

# Each module has `write(job, path)`, which returns how many records it covered.
FORMATS = {
    "csv": "spreadsheet",
    "geojson": "geojson",
    "html": "report",
    "dataset": "dataset",
    "archive": "archive",
}


def export(
    log: Logbook,
    kind: str,
    out: str | os.PathLike[str],
    grades: Sequence[float],
    field: str | None = None,
    walk: Walk | None = None,
    overwrite: bool = False,
    decimal_comma: bool = False,
    progress: Progress = no_progress,
) -> int:
    """Write one of `FORMATS`, of the whole log or one field or walk. Returns its number of records."""
    writer = import_module(f"{__name__}.{FORMATS[kind]}")
    with writing_to(Path(out), log.path, overwrite, folder=kind == "dataset") as draft:
        return writer.write(Job(log, grades, field, walk, decimal_comma, progress), draft)


@contextmanager
def writing_to(out: Path, log_path: Path, overwrite: bool, folder: bool = False) -> Iterator[Path]:
    """A draft that becomes `out`, provided that this destroys nothing unasked."""
    try:
        _check_free(out, log_path, overwrite, folder)
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as draft:
            yield draft
            _check_free(out, log_path, overwrite, folder)  # An export can take minutes.
    except OSError as error:
        raise LogError(f"{out} was not written: {error.strerror}") from error


def _check_free(out: Path, log_path: Path, overwrite: bool, folder: bool) -> None:
    if not out.exists():
        return
    if folder:
        if not out.is_dir() or any(out.iterdir()):
            raise LogError(f"{out} already exists. A dataset goes into a new or empty folder")
    elif not out.is_file():
        raise LogError(f"{out} is {'a folder' if out.is_dir() else 'not a plain file'}. Give a file's name")
    elif log_path.exists() and out.samefile(log_path):
        raise LogError(f"{out} is the log itself. Give another name")
    elif not overwrite:
        raise LogError(f"{out} already exists. Give another name, or add --force to replace it")
