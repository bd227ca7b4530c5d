"""Filling the templates."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import msgspec
import numpy as np

from cottonscout.bundle import Bundle
from cottonscout_trainer.audit.findings import Audit, Family
from cottonscout_trainer.evaluation.evaluate import Evaluation
from cottonscout_trainer.evaluation.tables import Table, counts_table, evaluation_tables
from cottonscout_trainer.report.pictures import data_uri, thumbnail

if TYPE_CHECKING:
    from cottonscout_trainer.pipeline.plan import Plan
    from cottonscout_trainer.pipeline.run_folder import Record

MISTAKES_SHOWN = 12
PHOTOS_IN_A_SHEET = 8


@dataclass(frozen=True)
class Training:
    """What only a training run's report has."""

    plan: "Plan"
    settings: dict[str, Any]
    record: "Record"


def write_report(
    page: Path, bundle: Bundle, evaluations: Sequence[Evaluation], training: Training | None = None
) -> None:
    """A training run's report also gets its figures as JSON, beside the page."""
    from cottonscout_trainer.report.plots import evaluation_charts, learning_charts

    parts = [
        {
            "of": one,
            "tables": evaluation_tables(one),
            "charts": evaluation_charts(one),
            "mistakes": _mistakes(one),
        }
        for one in evaluations
    ]
    context: dict[str, Any] = {"bundle": bundle, "parts": parts, "training": training}
    if training:
        plan, record = training.plan, training.record
        context |= {
            "counts": counts_table(plan.dataset),
            "sheets": _sheets(plan.audit, 8),
            "curves": learning_charts(record.curves),
            "conversions": _rows_table("Files tried", record.conversions),
            "sections": [(section, _rows_table("", section.rows)) for section in record.sections],
            "settings": msgspec.json.format(msgspec.json.encode(training.settings)).decode(),
        }
        figures = {
            "model": bundle.id,
            "recipe": bundle.manifest.recipe,
            "leaky": plan.leaky,
            "seed": plan.seed,
            "settings": training.settings,
            "notes": plan.notes,
            "split": plan.dataset.counts(),
            "evaluations": [one.to_dict() for one in evaluations],
            "conversions": record.conversions,
            "curves": record.curves,
            "sections": [{"title": one.title, "text": one.text, "rows": one.rows} for one in record.sections],
            "audit": plan.audit.to_dict(),
        }
        page.with_suffix(".json").write_text(json.dumps(msgspec.to_builtins(figures), indent=2) + "\n")
    _write(page, "report.html", **context)


def write_audit_page(page: Path, audit: Audit) -> None:
    _write(page, "audit.html", audit=audit, counts=counts_table(audit.dataset), sheets=_sheets(audit, 100))


def _write(page: Path, template: str, **context: Any) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"thumbnail": thumbnail, "png": lambda content: data_uri(content, "png")}
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(pages.get_template(template).render(**context), encoding="utf-8", errors="replace")


def _mistakes(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Wrong diagnoses first, then the surest of the other wrong answers; one photo of a group."""
    answers, outcomes = evaluation.answers, evaluation.outcomes
    wrong = np.flatnonzero(~answers.right & answers.taught).tolist()
    worst: dict[str, dict[str, Any]] = {}
    for row in sorted(
        wrong, key=lambda row: (outcomes[row].verdict != "diagnosed", -answers.confidence[row])
    ):
        sample = outcomes[row].sample
        mistake = {
            "path": sample.path,
            "label": answers.dataset.label_of(sample),
            "said": answers.dataset.class_names[answers.top[row]],
            "confidence": f"{answers.confidence[row]:.0%}",
            "verdict": outcomes[row].verdict,
        }
        worst.setdefault(sample.group, mistake)
    return list(worst.values())[:MISTAKES_SHOWN]


def _sheets(audit: Audit, most: int) -> list[dict[str, Any]]:
    """Contact sheets: a row of photos for each family, under the gravest heading that fits it."""
    kinds = {
        "One picture under two labels": audit.conflicts,
        "Copies that cross splits": audit.crossing_copies,
        "Other copies": audit.copies,
    }
    sheets, shown = [], set[Family]()
    for title, families in kinds.items():
        new = [family for family in families if family not in shown]
        shown.update(new)
        if new:
            rows = [{"photos": _most_telling(family), "count": len(family)} for family in new[:most]]
            sheets.append({"title": title, "count": len(new), "rows": rows})
    return sheets


def _most_telling(family: Family) -> Family:
    """One photo of each label and split comes first."""
    kinds = {(sample.allowed, sample.split): sample for sample in family}
    return tuple(dict.fromkeys([*kinds.values(), *family]))[:PHOTOS_IN_A_SHEET]


def _rows_table(title: str, rows: Sequence[dict[str, Any]]) -> Table:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[_cell(row.get(name)) for name in columns] for row in rows]
    return Table(title, [name[:1].upper() + name[1:].replace("_", " ") for name in columns], cells)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_cell, value))
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
