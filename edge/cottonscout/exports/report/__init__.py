"""The field report: one HTML file with no script, which loads nothing from anywhere."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import jinja2

from cottonscout.exports.job import Job
from cottonscout.exports.report import charts
from cottonscout.exports.report.leaves import Leaves, gather
from cottonscout.logbook import wording
from cottonscout.logbook.summary import FieldSummary, Summary, summarise_fields, unplaced_counts
from cottonscout.manifest import ClassInfo

PHOTOS_A_FIELD = 12
PHOTOS_IN_ALL = 240
WALKS_SHOWN = 26


@dataclass(frozen=True)
class Section:
    field: FieldSummary
    summary: Summary
    leaves: Leaves


def write(job: Job, path: Path) -> int:
    log, catalogue = job.log, job.log.catalogue()
    whole_log = job.field is None and job.walk is None
    fields = summarise_fields(log, job.grades, job.walk.field if job.walk else job.field)
    photos = max(2, min(PHOTOS_A_FIELD, PHOTOS_IN_ALL // max(1, len(fields))))
    sections = []
    for field in job.progress(fields, len(fields), "Reporting"):
        summary = field.latest
        if job.walk:
            place = [each.walk.id for each in field.walks].index(job.walk.id)
            field, summary = replace(field, walks=field.walks[: place + 1]), field.walks[place]
        leaves = gather(log, catalogue, photos, walk=summary.walk)
        sections.append(Section(field, summary, leaves))
    sections.sort(key=lambda section: -(section.summary.affected.percent or 0))
    unplaced = unplaced_counts(log) if whole_log else None

    guide: dict[str, ClassInfo] = {}
    for finding in (finding for section in sections for finding in section.summary.findings):
        guide.setdefault(finding.info.name, finding.info)
    loose = gather(log, catalogue, photos, field="") if unplaced else None
    for info in loose.conditions if loose else ():
        guide.setdefault(info.name, info)
    everything = [section.leaves for section in sections] + ([loose] if loose else [])

    page = _environment().get_template("page.html")
    page.stream(
        sections=sections,
        unplaced=unplaced,
        loose=loose,
        guide=list(guide.values()),
        marks=charts.marks(guide),
        models=sorted({model for leaves in everything for model in leaves.models}),
        catalogue=catalogue,
        grades=job.grades,
        pooled=job.walk is None,
        made=datetime.now().astimezone(),
    ).dump(str(path), encoding="utf-8")
    return log.count(job.field, job.walk)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= {"say": wording, "charts": charts, "WALKS_SHOWN": WALKS_SHOWN}
    return environment
