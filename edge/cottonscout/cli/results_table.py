"""Diagnoses as people read them, a row at a time."""

import textwrap
from collections import Counter
from typing import TYPE_CHECKING

from cottonscout.diagnosis import ADVICE, Diagnosis
from cottonscout.logbook.names import name_key
from cottonscout.logbook.wording import sureness
from cottonscout.manifest import ClassInfo, Manifest
from cottonscout.text import one_line

if TYPE_CHECKING:
    from cottonscout.batch import Outcome

MIN_CANDIDATE = 0.05
_WEAK = " *"


class ResultsTable:
    """Its columns have fixed widths, so that a row can be printed as soon as it is known."""

    def __init__(self, manifest: Manifest, field: str | None) -> None:
        self._manifest, self._field = manifest, field
        self._not_crop = one_line(
            f"Not a {manifest.crop} leaf" if manifest.crop else "Not a leaf of this crop"
        )
        self._width = max(len(self._not_crop), *(len(_title(info)) for info in manifest.classes))
        self._counts: Counter[str] = Counter()
        self._named: dict[str, ClassInfo] = {}
        self._to_tell_apart: dict[str, ClassInfo] = {}
        self._logged: Counter[str] = Counter()
        self._records: set[str] = set()

    @property
    def failed(self) -> int:
        return self._counts["failed"]

    def add(self, outcome: "Outcome") -> str:
        """Count an outcome, and give its lines: none for an error, and the heading too for the first."""
        diagnosis = outcome.diagnosis
        if diagnosis is None:
            self._counts["failed"] += 1
            return ""
        first = self._counts.total() == self.failed
        heading = self._row("Result", "Confidence", "Severity", "Photo") + "\n" if first else ""
        self._counts[diagnosis.verdict.replace("not_crop", "not the crop")] += 1
        self._count_record(outcome)
        return heading + self._lines(diagnosis, one_line(str(outcome.path)))

    def _lines(self, diagnosis: Diagnosis, photo: str) -> str:
        if diagnosis.label:
            severity = "" if diagnosis.severity_percent is None else f"{diagnosis.severity_percent:.1f}%"
            return self._row(self._name(diagnosis.label), sureness(diagnosis.confidence), severity, photo)
        if diagnosis.reason is None:
            return self._row(self._not_crop, "", "", photo)
        advice = ADVICE[diagnosis.reason]
        if diagnosis.verdict == "unsure":
            likely = [(name, share) for name, share in diagnosis.candidates() if share >= MIN_CANDIDATE]
            likely = likely or diagnosis.candidates(1)
            # Probabilities share out the taught classes only, so they say little of an unfamiliar leaf.
            familiar = diagnosis.reason != "unfamiliar"
            advice += ". Nearest: " + ", ".join(
                self._name(name) + f" {sureness(share)}" * familiar for name, share in likely
            )
            self._to_tell_apart |= {name: self._named[name] for name, _ in likely}
        return self._row(diagnosis.verdict.capitalize(), "", "", photo) + f"\n  {advice}"

    def _name(self, name: str) -> str:
        self._named[name] = self._manifest.class_info(name)
        return _title(self._named[name])

    def _row(self, result: str, confidence: str, severity: str, photo: str) -> str:
        return f"{result:<{self._width}}  {confidence:>10}  {severity:>8}  {photo}"

    def _count_record(self, outcome: "Outcome") -> None:
        record = outcome.record
        if record is None:
            return
        if record.id in self._records:
            self._logged["copies of other photos, and count once"] += 1
        elif record.deleted:
            self._logged["deleted from the log earlier, and stay so (`cottonscout log restore`)"] += 1
        elif self._field and name_key(record.field or "") != name_key(self._field):
            self._logged["already in another field, and stay there (`cottonscout log move`)"] += 1
        self._records.add(record.id)

    def guide(self) -> str:
        """What goes under the rows: how to tell the candidates apart, and what the stars mean."""
        signs = [
            _paragraph(info, f"{info.signs} {info.confirm}")
            for info in self._to_tell_apart.values()
            if info.signs or info.confirm
        ]
        weak = [
            _paragraph(info, info.evidence_note) for info in self._named.values() if info.evidence == "weak"
        ]
        sections = {"To tell them apart:": signs, "* The model's evidence is weak for:": weak}
        return "\n".join(f"\n{title}\n" + "\n".join(lines) for title, lines in sections.items() if lines)

    def remarks(self) -> list[str]:
        """Messages about the whole run."""
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in self._counts.most_common())
        total = self._counts.total()
        remarks = [f"{total:,} photos: {counts}."] if total > 1 else []
        return remarks + [f"Photos that were {what}: {count:,}." for what, count in self._logged.items()]


def _title(info: ClassInfo) -> str:
    return one_line(info.display_name) + (_WEAK if info.evidence == "weak" else "")


def _paragraph(info: ClassInfo, text: str) -> str:
    line = one_line(f"{info.display_name}: {text}").rstrip(":")
    return textwrap.fill(line, 79, initial_indent="  ", subsequent_indent="    ")
