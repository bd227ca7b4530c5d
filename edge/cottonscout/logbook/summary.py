"""A field's figures, for each walk and for all of them together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from msgspec import Struct

from cottonscout.logbook.book import Logbook
from cottonscout.logbook.catalogue import Catalogue
from cottonscout.logbook.statistics import Change, Incidence, change, disease_index
from cottonscout.logbook.tables import Count
from cottonscout.logbook.walks import Walk
from cottonscout.manifest import ClassInfo


class Finding(Struct, frozen=True):
    """One condition on one walk."""

    info: ClassInfo
    incidence: Incidence
    mean_severity: float | None
    """Over the sampled leaves that have the condition."""
    disease_index: float | None
    spot_checks: int
    weak: bool
    """Whether any of these leaves rests only on a model with weak evidence for the class."""
    change: Change | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "condition": self.info.name,
            **_incidence_dict(self.incidence, self.change),
            "mean_severity_percent": _rounded(self.mean_severity),
            "disease_index": _rounded(self.disease_index),
            "spot_checks": self.spot_checks,
            "weak_evidence": self.weak,
        }


class _Condition(Struct, gc=False):
    info: ClassInfo
    samples: int = 0
    spot_checks: int = 0
    weak: bool = False
    severities: dict[float, int] = {}


class Figures:
    """What some records add up to. Only samples count towards a percentage."""

    def __init__(
        self,
        counts: Iterable[Count],
        catalogue: Catalogue,
        grades: Sequence[float],
        previous: "Summary | None" = None,
    ) -> None:
        self.previous, self._grades = previous, grades
        self.samples = self.healthy = self.unsure = self.spot_checks = self.refused = self.reviewed = 0
        self._conditions: dict[str, _Condition] = {}
        for count in counts:
            label, severity, leaves = count.label, count.severity, count.leaves
            if count.refused:
                self.refused += leaves
                continue
            sampled = leaves if count.kind == "sample" else 0
            self.samples += sampled
            self.spot_checks += leaves - sampled
            self.reviewed += leaves * count.reviewed
            if label is None:
                self.unsure += sampled
            elif (info := catalogue.info(label, count.model)).healthy:
                self.healthy += sampled
            else:
                seen = self._conditions.get(label) or self._conditions.setdefault(label, _Condition(info))
                seen.samples += sampled
                seen.spot_checks += leaves - sampled
                if info.evidence == "weak" and not count.reviewed:
                    seen.info, seen.weak = info, True
                if sampled and severity is not None:
                    seen.severities[severity] = seen.severities.get(severity, 0) + sampled

    @property
    def affected(self) -> Incidence:
        """Of any condition."""
        answered = self.samples - self.unsure
        return Incidence(answered - self.healthy, answered, self.unsure)

    @property
    def change(self) -> Change | None:
        return change(self.previous.affected, self.affected) if self.previous else None

    def incidence(self, label: str) -> Incidence:
        seen = self._conditions.get(label)
        return Incidence(seen.samples if seen else 0, self.samples - self.unsure, self.unsure)

    @cached_property
    def findings(self) -> list[Finding]:
        """The commonest first. A condition that the previous walk sampled is listed even if it has gone."""
        earlier = self.previous._conditions if self.previous else {}
        gone = {label: _Condition(seen.info) for label, seen in earlier.items() if seen.samples}
        conditions = (gone | self._conditions).values()
        ranked = sorted(conditions, key=lambda seen: (-seen.samples, -seen.spot_checks, seen.info.name))
        return [self._finding(seen) for seen in ranked]

    def _finding(self, seen: _Condition) -> Finding:
        incidence = self.incidence(seen.info.name)
        mean = index = None
        if measured := sum(seen.severities.values()):
            mean = sum(severity * leaves for severity, leaves in seen.severities.items()) / measured
            index = disease_index(seen.severities, incidence, self._grades)
        since = change(self.previous.incidence(seen.info.name), incidence) if self.previous else None
        return Finding(seen.info, incidence, mean, index, seen.spot_checks, seen.weak, since)

    def to_dict(self) -> dict[str, Any]:
        return {
            "samples": self.samples,
            "healthy": self.healthy,
            "unsure": self.unsure,
            "spot_checks": self.spot_checks,
            "refused": self.refused,
            "any_condition": dict(_incidence_dict(self.affected, self.change)),
            "conditions": [finding.to_dict() for finding in self.findings],
        }


class Summary(Figures):
    """The figures of one walk."""

    def __init__(
        self,
        counts: Iterable[Count],
        catalogue: Catalogue,
        grades: Sequence[float],
        walk: Walk,
        previous: "Summary | None" = None,
    ) -> None:
        super().__init__(counts, catalogue, grades, previous)
        self.walk = walk

    def to_dict(self) -> dict[str, Any]:
        started = self.walk.started.isoformat(timespec="seconds")
        return {
            "walk": self.walk.id,
            "started": started,
            "date_verified": self.walk.dated,
        } | super().to_dict()


@dataclass(frozen=True)
class FieldSummary:
    name: str
    walks: list[Summary]
    """Oldest first."""
    pooled: Figures

    @property
    def latest(self) -> Summary:
        """The field's present state: its last walk with samples or, failing that, its last walk."""
        return next((summary for summary in reversed(self.walks) if summary.samples), self.walks[-1])

    def to_dict(self) -> dict[str, Any]:
        walks = [summary.to_dict() for summary in self.walks]
        return {"field": self.name, "walks": walks, "all_walks": self.pooled.to_dict()}


def summarise_fields(log: Logbook, grades: Sequence[float], name: str | None = None) -> list[FieldSummary]:
    """Of every field, in name order, or of the one named."""
    fields = defaultdict(list)
    for walk in log.walks(name):
        fields[walk.field].append(walk)
    catalogue = log.catalogue()
    return [_field_summary(log, fields[name], catalogue, grades) for name in sorted(fields, key=str.casefold)]


def summarise_walk(log: Logbook, grades: Sequence[float], walk: Walk) -> Summary:
    """Of one walk, compared with the one before. Quick enough to call after each capture."""
    catalogue = log.catalogue()
    earlier = (other for other in reversed(log.walks(walk.field)) if other.started < walk.started)
    summaries = (Summary(log.tables.counts(other.legs), catalogue, grades, other) for other in earlier)
    previous = next((summary for summary in summaries if summary.affected.answered), None)
    return Summary(log.tables.counts(walk.legs), catalogue, grades, walk, previous)


def unplaced_counts(log: Logbook) -> Counter[str]:
    """How many records with no field there are under each title. They give no figures."""
    catalogue, titles = log.catalogue(), Counter[str]()
    for count in log.tables.counts(None):
        title = catalogue.info(count.label, count.model).display_name if count.label else "Unsure"
        titles["Refused" if count.refused else title] += count.leaves
    return titles


def _field_summary(
    log: Logbook, walks: Sequence[Walk], catalogue: Catalogue, grades: Sequence[float]
) -> FieldSummary:
    counts = log.tables.counts([leg for walk in walks for leg in walk.legs])
    by_leg = defaultdict(list)
    for count in counts:
        by_leg[count.walk].append(count)
    summaries, previous = [], None
    for walk in walks:
        summary = Summary(
            (count for leg in walk.legs for count in by_leg[leg]), catalogue, grades, walk, previous
        )
        summaries.append(summary)
        previous = summary if summary.affected.answered else previous
    return FieldSummary(walks[0].field, summaries, Figures(counts, catalogue, grades))


@lru_cache(4096)
def _incidence_dict(incidence: Incidence, since: Change | None) -> dict[str, Any]:
    return {
        "leaves": incidence.affected,
        "incidence_percent": _rounded(incidence.percent),
        "interval_95": tuple(map(_rounded, incidence.interval)),
        "unsure_both_ways": tuple(map(_rounded, incidence.both_ways)),
        "change_points": _rounded(since.points) if since else None,
        "change_is_clear": since.clear if since else None,
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 1)
