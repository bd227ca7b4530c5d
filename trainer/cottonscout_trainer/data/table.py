"""A CSV as a spreadsheet saves it."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from cottonscout_trainer.data.errors import DataError

MAX_MEGABYTES = 256
MAX_TITLE_LINES = 20


def read_table(path: Path, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number, and its trimmed cells by lower-case column name."""
    try:
        if path.stat().st_size > MAX_MEGABYTES << 20:
            raise DataError(f"{path} is over the limit of {MAX_MEGABYTES} MB for a CSV")
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeError as error:
        raise DataError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from error
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error

    rows = []
    try:
        start, delimiter, header = _header(path, lines, required)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        for raw in reader:
            line, cells = start + reader.line_num, [cell.strip() for cell in raw]
            if not any(cells) or [cell.lower() for cell in cells] == header:
                continue
            if any(cells[len(header) :]):
                raise DataError(
                    f"{path}, line {line}: more cells than columns; quote a cell that holds {delimiter!r}"
                )
            rows.append((line, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))))
    except csv.Error as error:
        raise DataError(f"{path} is not a well-formed CSV: {error}") from error
    return rows


def _header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The line that names the required columns also tells which delimiter the file uses."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            header = [cell.strip().lower() for cell in cells]
            if set(required) <= set(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise DataError(f"{path} has two columns named {twice[0]}")
                return number, delimiter, header
    first = lines[0].strip()[:80] if lines else ""
    raise DataError(f"{path} needs a header row that names {' and '.join(required)}; it starts {first!r}")
