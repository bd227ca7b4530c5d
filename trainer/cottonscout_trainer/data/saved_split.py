"""The photos that a bundle was trained on, as CSVs beside it that any command can read again."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from cottonscout.bundle import Bundle, checksum
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.data.table import read_table
from cottonscout_trainer.threads import in_threads

SPLIT_NAME = "split.csv"
OTHERS_NAME = "others.csv"


def write_split(
    folder: Path, dataset: Dataset, digests: Mapping[Path, str], others: Sequence[Sample]
) -> None:
    """`others` are the masks and negatives."""
    labels = [dataset.label_of(sample) for sample in dataset.samples]
    _write(
        folder / SPLIT_NAME, dataset.samples, label=labels, sha256=[digests[s.path] for s in dataset.samples]
    )
    if others:
        _write(folder / OTHERS_NAME, others, sha256=_checksums(others))


def seen_in_training(bundle: Bundle, samples: Sequence[Sample]) -> int | None:
    """How many of the files were trained on, or grouped with one that was. None without the record."""
    path = bundle.folder / SPLIT_NAME
    if not path.is_file():
        return None
    rows = [row for _, row in read_table(path, ("sha256", "group", "split"))]
    groups = {row["group"] for row in rows if row["split"] == "train"}
    seen = {row["sha256"] for row in rows if row["group"] in groups}
    return sum(digest in seen for digest in _checksums(samples))


def unchanged(table: Path, samples: Sequence[Sample]) -> list[Sample]:
    """Those whose checksum the table has, so that a stranger's cannot draw in photos by name alone."""
    recorded = {row["sha256"] for _, row in read_table(table, ("sha256",))}
    return [sample for sample, digest in zip(samples, _checksums(samples), strict=True) if digest in recorded]


def _checksums(samples: Sequence[Sample]) -> list[str]:
    return list(in_threads(checksum, [sample.path for sample in samples], "Reading files"))


def _write(path: Path, samples: Sequence[Sample], **columns: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["path", "group", "source", "split", "mask", "marks", *columns])
        for one, *more in zip(samples, *columns.values(), strict=True):
            mask = [str(one.mask), one.marks] if one.mask else ["", ""]
            cells = [str(one.path), one.group, one.source, one.split or "", *mask, *more]
            # A leading space stops a spreadsheet from running a cell as a formula, and reading trims it.
            writer.writerow(f" {cell}" if cell.startswith(("=", "+", "-", "@")) else cell for cell in cells)
