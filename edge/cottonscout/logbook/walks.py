"""Which walk a leaf belongs to. A walk is one field on one outing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import uuid4

from cottonscout.logbook.edits import changed
from cottonscout.logbook.names import name_key
from cottonscout.logbook.records import SHORT_ID, Leg, Record
from cottonscout.position.fix import TimeSource

LONGEST_BREAK = timedelta(hours=6)


@dataclass(frozen=True)
class Walk:
    legs: tuple[str, ...]
    field: str
    started: datetime
    last: datetime
    dated: bool

    @property
    def id(self) -> str:
        return self.legs[0]

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]


def joined(legs: Iterable[Leg]) -> list[Walk]:
    """Walks, oldest first. Legs in one field with no long break between them are one walk."""
    fields: dict[str, list[Walk]] = {}
    for leg in sorted(legs, key=lambda leg: (leg.started, leg.id)):
        walks = fields.setdefault(name_key(leg.field), [])
        last = walks[-1] if walks else None
        allowed_break = timedelta() if leg.fresh else LONGEST_BREAK
        if last and last.dated and leg.dated and leg.started - last.last <= allowed_break:
            walks[-1] = replace(last, legs=(*last.legs, leg.id), last=max(last.last, leg.last))
        else:
            walks.append(Walk((leg.id,), last.field if last else leg.field, leg.started, leg.last, leg.dated))
    return sorted((walk for walks in fields.values() for walk in walks), key=lambda walk: walk.started)


def leg_at(legs: Sequence[Leg], time: datetime, source: TimeSource, ended_too: bool = False) -> Leg | None:
    """The leg, among one field's, that a leaf seen at this time would join."""
    if source == "unverified_clock":
        # After a power cut such a clock may show any earlier time, so only a later one proves a break.
        leg = max(legs, key=lambda leg: leg.last, default=None)
        return leg if leg and (ended_too or not leg.ended) and time - leg.last <= LONGEST_BREAK else None
    joinable = (leg for leg in legs if ended_too or not leg.ended or (source == "photo" and time <= leg.last))
    leg = min(joinable, key=lambda leg: _distance(leg, time), default=None)
    return leg if leg and _distance(leg, time) <= LONGEST_BREAK else None


def leg_for(legs: Sequence[Leg], field: str, record: Record, ended_too: bool = False) -> Leg:
    """That leg, stretched to take the record in, or a new one."""
    time, dated = record.time, record.time_source != "unverified_clock"
    if leg := leg_at(legs, time, record.time_source, ended_too):
        started = min(leg.started, time) if dated else leg.started
        return changed(leg, started=started, last=max(leg.last, time), dated=leg.dated or dated)
    if not dated:  # Whatever the clock says, this walk comes after the earlier ones.
        time = max([time, *(leg.last + timedelta(seconds=1) for leg in legs)])
    fresh = any(_distance(leg, time) <= LONGEST_BREAK for leg in legs)
    name = legs[0].field if legs else field
    return Leg(id=str(uuid4()), field=name, started=time, last=time, dated=dated, fresh=fresh)


def _distance(leg: Leg, time: datetime) -> timedelta:
    return max(leg.started - time, time - leg.last, timedelta())
