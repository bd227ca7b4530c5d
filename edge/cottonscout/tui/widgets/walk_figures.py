"""One walk's figures, beside the field's other walks."""

from textual.content import Content

from cottonscout.logbook.statistics import Incidence
from cottonscout.logbook.summary import FieldSummary, Finding, Summary
from cottonscout.logbook.wording import (
    FEW_SAMPLES,
    both_ways,
    counted,
    headline,
    index,
    interval,
    percent,
    trend,
    walk_date,
)
from cottonscout.tui.widgets.panel import Panel, Part, cell, lines, text
from cottonscout.tui.widgets.table import table

_HEADINGS = (
    *("Condition", "No.", "Inci-\ndence", "95%\ninterval", "Unsure\nboth ways"),
    *("Mean\nseverity", "Index", "Since\nlast walk"),
)
_WALKS_SHOWN = 8


class WalkFigures(Panel):
    def show_walk(self, field: FieldSummary, summary: Summary, width: int) -> None:
        rows: list[Part] = [(headline(summary), "bold")]
        if 0 < summary.samples < FEW_SAMPLES:
            rows.append(f"Few samples: take at least {FEW_SAMPLES} before you act on this.")
        if sampled := [
            finding for finding in summary.findings if finding.incidence.affected or finding.change
        ]:
            rows += ["", table(_HEADINGS, [_row(finding) for finding in sampled], width)]
        spotted = [finding for finding in summary.findings if finding.spot_checks]
        if summary.spot_checks:
            found = ", ".join(f"{_name(finding)} {finding.spot_checks}" for finding in spotted)
            rows += ["", f"{counted(summary.spot_checks, 'spot check')}, not counted{found and ': '}{found}"]
        if any(finding.weak for finding in summary.findings):
            rows.append(("* The model's evidence for this class is weak: confirm it.", "$faint"))
        rows += [
            "",
            text(("Leaves affected, by walk", "bold $accent"), ("  ░ is the 95% interval", "$faint")),
        ]
        place = field.walks.index(summary)
        for walk in field.walks[max(0, place - _WALKS_SHOWN + 1) :][:_WALKS_SHOWN]:
            label = f"{'>' if walk is summary else ' '} {walk_date(walk.walk) if walk.walk else ''}"
            rows.append(
                text(
                    label[0] + " " + cell(label[1:].replace(" (date not verified)", "?"), 13),
                    (f"{percent(walk.affected.percent):>4} ", "bold"),
                    _interval_bar(walk.affected, min(60, width - 34)),
                    f" {counted(walk.samples, 'sample')}",
                )
            )
        self.show(lines(*rows))


def _name(finding: Finding) -> str:
    return "*" * finding.weak + finding.info.display_name


def _row(finding: Finding) -> list[str]:
    incidence = finding.incidence
    return [
        _name(finding),
        str(incidence.affected),
        percent(incidence.percent),
        interval(incidence),
        both_ways(incidence),
        percent(finding.mean_severity),
        index(finding.disease_index),
        trend(finding.change),
    ]


def _interval_bar(incidence: Incidence, width: int) -> Content:
    if incidence.percent is None:
        return text(("·" * width, "$faint"))
    low, point, high = (
        round(share / 100 * (width - 1)) for share in sorted((*incidence.interval, incidence.percent))
    )
    marked = "░" * (point - low) + "█" + "░" * (high - point)
    return text(("·" * low, "$faint"), (marked, "$accent"), ("·" * (width - 1 - high), "$faint"))
