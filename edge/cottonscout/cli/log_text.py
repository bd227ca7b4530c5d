"""Records and summaries as lines for a terminal. Whatever a person typed passes through `one_line`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import PurePath

from rich.cells import cell_len

from cottonscout.logbook import Record, wording
from cottonscout.logbook.catalogue import Catalogue
from cottonscout.logbook.summary import FieldSummary, Figures, Summary
from cottonscout.text import columns, one_line

_WIDEST_FIELD = 24


def record_lines(records: Iterable[Record], catalogue: Catalogue, fields: Sequence[str]) -> Iterator[str]:
    """The columns' widths are known beforehand, so a long list starts at once."""
    field_width = min(_WIDEST_FIELD, max(map(cell_len, ["Field", *fields])))
    title_width = max(map(cell_len, ["Not the crop", *(i.display_name for i in catalogue.classes.values())]))
    padded = cache(_padded)
    yield f"ID        Time              {'Field':{field_width}}  {'Condition':{title_width}}  Sure  Severity"
    for record in records:
        unchecked = record.label and not record.review
        sure = wording.sureness(record.answer.confidence) if unchecked else wording.NOTHING
        remarks = (
            record.review,
            catalogue.is_weak(record) and "weak evidence",
            record.kind == "spot_check" and "spot check",
            record.time_source == "unverified_clock" and "time not verified",
            record.source and one_line(PurePath(record.source).name),
            record.note and f'"{one_line(record.note)}"',
        )
        remark = ", ".join(remark for remark in remarks if remark)
        yield (
            f"{record.short_id}  {record.time.isoformat(' ')[:16]}  "
            f"{padded(record.field or wording.NOTHING, field_width)}  "
            f"{padded(catalogue.title(record), title_width)}  {sure:>4}  "
            f"{wording.percent(record.severity_percent):>8}  {remark}"
        ).rstrip()


def record_details(record: Record, catalogue: Catalogue) -> Iterator[str]:
    answer, at = record.answer, record.position
    chances = (
        f"{catalogue.info(name, answer.model).display_name} {wording.sureness(share)}"
        for name, share in answer.candidates()
    )
    weak = catalogue.is_weak(record) and catalogue.info(record.label or "", answer.model)
    error = f", within {at.error_m:.0f} m" if at and at.error_m else ""
    facts = {
        "Record": record.id + " (deleted)" * record.deleted,
        "Condition": catalogue.title(record) + (f", {record.review} by a person" if record.review else ""),
        "Severity": record.severity_percent is not None and f"{record.severity_percent:.1f}% of the leaf",
        "Evidence": weak and f"weak. {weak.evidence_note}",
        "Model said": catalogue.said(answer)
        + (f" ({answer.reason.replace('_', ' ')})" if answer.reason else ""),
        "Likeliest": ", ".join(chances),
        "Field": record.walk and f"{record.field}, walk {record.walk[:8]}, {record.kind.replace('_', ' ')}",
        "Time": f"{record.time.isoformat(' ', 'seconds')} ({wording.TIME_SOURCES[record.time_source]})",
        "Position": at
        and f"{at.latitude:.6f}, {at.longitude:.6f}{error} ({wording.TIME_SOURCES[at.source]})",
        "Scout": record.scout,
        "Note": record.note,
        "Source": record.source,
        "Model": f"{answer.model}, {answer.tier} tier, {answer.latency_ms:.1f} ms",
    }
    return columns([(name, fact) for name, fact in facts.items() if isinstance(fact, str) and fact])


def walk_lines(fields: Sequence[FieldSummary]) -> Iterator[str]:
    heading = ("Walk", "Field", "Started", "Samples", "Affected", "95% interval", "Unsure", "Spot checks")
    rows = [
        (
            each.walk.short_id,
            field.name,
            f"{each.walk.started:%Y-%m-%d %H:%M}{'' if each.walk.dated else '?'}",
            str(each.samples),
            wording.percent(each.affected.percent),
            wording.interval(each.affected),
            str(each.unsure),
            str(each.spot_checks),
        )
        for field in fields
        for each in field.walks
    ]
    return columns([heading, *rows])


def summary_lines(summary: Summary) -> Iterator[str]:
    walk = summary.walk
    yield f"{one_line(walk.field)}, walked on {wording.walk_date(walk)} (walk {walk.short_id})"
    yield f"  {wording.headline(summary)}"
    if summary.previous and summary.change:
        since = wording.walk_date(summary.previous.walk)
        yield f"  Change in points since {since}: {wording.trend(summary.change)}."
    uncounted = {"spot check": summary.spot_checks, "refused photo": summary.refused}
    if counts := [wording.counted(count, what) for what, count in uncounted.items() if count]:
        yield f"  Not counted: {', '.join(counts)}."
    yield from _finding_lines(summary)


def field_lines(field: FieldSummary) -> Iterator[str]:
    yield from summary_lines(field.latest)
    if (sampled := sum(bool(walk.samples) for walk in field.walks)) > 1:
        yield f"  All {sampled} walks: {wording.headline(field.pooled)}"
    yield ""


def _finding_lines(figures: Figures) -> Iterator[str]:
    heading = ("Condition", "Leaves", "Share", "95% int.", "Both ways", "Severity", "Index", "Change", "Spot")
    rows = [
        (
            finding.info.display_name + "*" * finding.weak,
            str(finding.incidence.affected),
            wording.percent(finding.incidence.percent),
            wording.interval(finding.incidence),
            wording.both_ways(finding.incidence),
            wording.percent(finding.mean_severity),
            wording.index(finding.disease_index),
            wording.trend(finding.change),
            str(finding.spot_checks or wording.NOTHING),
        )
        for finding in figures.findings
    ]
    if rows:
        yield from (f"  {line}" for line in columns([heading, *rows]))
    if any(finding.weak for finding in figures.findings):
        yield "  * The model's evidence for this class is weak: confirm it on the plant."


def _padded(text: str, width: int) -> str:
    text = one_line(text)
    return text + " " * (width - cell_len(text))
