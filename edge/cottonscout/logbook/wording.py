"""Figures in words, the same on the screen, at the command line and in the report."""

from cottonscout.logbook.statistics import Change, Incidence, Span
from cottonscout.logbook.summary import Figures
from cottonscout.logbook.walks import Walk

NOTHING = "–"
FEW_SAMPLES = 20
TIME_SOURCES = {
    "gps": "from GPS",
    "photo": "the photo's own",
    "clock": "the device's clock",
    "unverified_clock": "the device's clock, which may be wrong",
}


def percent(value: float | None) -> str:
    if value is None:
        return NOTHING
    # One leaf in a thousand is not none.
    return "<1%" if 0 < value < 1 else ">99%" if 99 < value < 100 else f"{value:.0f}%"


def sureness(probability: float) -> str:
    """Never 100%: no model is."""
    return percent(min(99.5, max(0.5, 100 * probability)))


def span(ends: Span) -> str:
    low, high = map(percent, ends)
    return low if low == high else f"{low[:-1]}–{high}"


def index(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.1f}"


def interval(incidence: Incidence) -> str:
    return span(incidence.interval) if incidence.answered else NOTHING


def both_ways(incidence: Incidence) -> str:
    return span(incidence.both_ways) if incidence.unsure else NOTHING


def points(change: Change) -> str:
    return f"{round(change.points):+d}" if round(change.points) else "0"


def direction(change: Change) -> str:
    return ("rising" if change.points > 0 else "falling") if change.clear else "unclear"


def trend(change: Change | None) -> str:
    if change is None:
        return NOTHING
    return f"{points(change)} {direction(change)}" if change.points else "0"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def walk_date(walk: Walk) -> str:
    return f"{walk.started.day} {walk.started:%b %Y}{'' if walk.dated else ' (date not verified)'}"


def headline(summary: Figures) -> str:
    """The walk in a sentence or two."""
    affected = summary.affected
    if not summary.samples:
        return "No routine samples, so no incidence can be given."
    if not affected.answered:
        return f"No answer for the {counted(summary.samples, 'sampled leaf', 'sampled leaves')}: all unsure."
    leaves = counted(affected.answered, "leaf", "leaves") + (
        " with an answer" if affected.unsure else " sampled"
    )
    text = (
        f"{affected.affected:,} of {leaves} affected: {percent(affected.percent)} "
        f"(95% interval {span(affected.interval)})."
    )
    if affected.unsure:
        text += f" With {affected.unsure:,} unsure counted both ways: {span(affected.both_ways)}."
    return text
