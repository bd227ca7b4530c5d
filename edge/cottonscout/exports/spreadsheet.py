"""CSV that Excel opens correctly with a double click."""

import csv
import re
from pathlib import Path

from cottonscout.exports.job import Job

_COLUMNS = (
    *("field", "scout", "kind", "condition", "condition_severity_percent", "weak_evidence", "correction"),
    *("verdict", "label", "reason", "confidence", "severity_percent", "note"),
    *("latitude", "longitude", "position_source", "position_error_m", "time_source"),
    *("model", "tier", "latency_ms", "source", "walk", "id"),
)
# A formula, or what a spreadsheet would turn into a date or another number: 3-4, 007, 1e5.
_NOT_LEFT_AS_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]|(0\d+|\d+([-/:.,eE]\d+)+|\d{12,})\Z")


def write(job: Job, path: Path) -> int:
    catalogue, written = job.log.catalogue(), 0
    classes = list(catalogue.classes)
    # Excel takes a file for UTF-8 only if it starts with the mark.
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        table = csv.writer(stream, delimiter=";" if job.decimal_comma else ",")
        table.writerow(["time", "time_zone", *_COLUMNS, *(f"p_{name}" for name in classes)])
        for record in job.records():
            values = record.to_dict()
            values["weak_evidence"] = "yes" if catalogue.is_weak(record) else None
            cells = [as_text(value) if type(value) is str else value for value in map(values.get, _COLUMNS)]
            cells += map(record.answer.probabilities.get, classes)
            if job.decimal_comma:
                cells = [str(cell).replace(".", ",") if type(cell) is float else cell for cell in cells]
            time = values["time"]
            table.writerow([f"{time[:10]} {time[11:19]}", f"UTC{time[19:]}", *cells])
            written += 1
    return written


def as_text(text: str) -> str:
    return f"'{text}" if _NOT_LEFT_AS_TEXT.match(text) else text
