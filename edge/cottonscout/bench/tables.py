"""Runs of `bench` as text: one in full, or several side by side."""

import statistics
from collections.abc import Sequence

from cottonscout.bench.heat import Heat
from cottonscout.bench.report import Report, Result
from cottonscout.text import columns, one_line

BAR_WIDTH = 20
TIMELINE_ROWS = 10


def report_text(report: Report, sustained: bool) -> str:
    budgets = " and ".join(f"{name} {ms:g} ms" for name, ms in report.budgets_ms.items())
    totals = _table(
        ("Run", "p50", "p90", "p99", "Frames/s", "Load", "First", "Memory", "Budgets met"),
        [
            (
                run_name(result),
                *map(milliseconds, (result.p50_ms, result.p90_ms, result.p99_ms)),
                f"{result.fps:,.1f}",
                milliseconds(result.load_ms),
                milliseconds(result.first_answer_ms),
                f"{result.peak_memory_mb:.0f} MB",
                _budgets(result),
            )
            for result in report.results
        ],
    )
    names = list(report.results[0].stages)
    stages = _table(
        ("p50 / p90 / p99", *map(str.capitalize, names), "Heat"),
        [
            (
                run_name(result),
                *("/".join(map(milliseconds, vars(result.stages[name]).values())) for name in names),
                str(result.heat),
            )
            for result in report.results
        ],
    )
    parts = [
        one_line(str(report.device)),
        f"{one_line(report.model)}: milliseconds from a 640x480 frame to a diagnosis.\n"
        f"Budgets, met when p90 is within them: {budgets}.",
        totals,
        stages,
    ]
    return "\n\n".join(parts + ([_timeline(result) for result in report.results] if sustained else []))


def comparison_text(reports: Sequence[Report]) -> str:
    parts = [
        "\n".join(one_line(f"{report.name}: {report.device}; model {report.model}") for report in reports)
    ]
    for tier, rows in by_tier(reports).items():
        quickest, slowest = rows[0][1].p50_ms, rows[-1][1].p50_ms
        parts.append(
            _table(
                (tier, "p50 ms", "p90 ms", "Frames/s", "Memory", "Budgets met", "Heat", "Time", ""),
                [
                    (
                        name,
                        milliseconds(result.p50_ms),
                        milliseconds(result.p90_ms),
                        f"{result.fps:,.1f}",
                        f"{result.peak_memory_mb:.0f} MB",
                        _budgets(result),
                        str(result.heat),
                        f"{result.p50_ms / quickest:.1f}x",
                        "█" * max(1, round(BAR_WIDTH * result.p50_ms / slowest)),
                    )
                    for name, result in rows
                ],
            )
        )
    if len({report.model for report in reports}) > 1:
        parts.append("These runs timed different models, so they differ by more than the device.")
    return "\n\n".join(parts)


def by_tier(reports: Sequence[Report]) -> dict[str, list[tuple[str, Result]]]:
    """Each tier's results with their names, the quickest first."""
    tiers: dict[str, list[tuple[str, Result]]] = {}
    rows = [(report, result) for report in reports for result in report.results]
    for report, result in sorted(rows, key=lambda row: row[1].p50_ms):
        name = one_line(f"{report.name}, {result.backend} x{result.threads}")
        tiers.setdefault(one_line(result.tier), []).append((name, result))
    return tiers


def run_name(result: Result) -> str:
    return f"{result.tier}, {result.backend} x{result.threads}"


def milliseconds(ms: float) -> str:
    return f"{ms:.{2 if ms < 10 else 1 if ms < 100 else 0}f}"


def _budgets(result: Result) -> str:
    return ", ".join(name for name, met in result.budgets_met.items() if met) or "none"


def _timeline(result: Result) -> str:
    step = -(-len(result.timeline) // TIMELINE_ROWS)
    spans = [result.timeline[start : start + step] for start in range(0, len(result.timeline), step)]
    medians = [statistics.median(moment.p50_ms for moment in span) for span in spans]
    rows = [
        (
            f"to {span[-1].at_s:.0f} s",
            milliseconds(median),
            f"{median / medians[0] - 1:+.0%}",
            str(Heat.worst([moment.heat for moment in span])),
        )
        for span, median in zip(spans, medians, strict=True)
    ]
    return _table((run_name(result), "p50", "Change", "Heat"), rows)


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first and last columns are text; those between are figures."""
    return "\n".join(columns([heading, *rows], figures=range(1, len(heading) - 1)))
