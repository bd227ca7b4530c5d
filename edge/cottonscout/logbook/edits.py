"""Changes that merge: each editable part carries the stamp of its last change, and the later one wins."""

import time
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from cottonscout.logbook.records import Leg, Model, Record

Stored = TypeVar("Stored", Record, Leg, Model)


def edited(item: Stored, **values: Any) -> Stored:
    """The item with new values. A change outranks the one it replaces even if the clock has gone back."""
    now = time.time_ns() // 1_000_000
    stamps = {name: max(now, item.edited.get(name, 0) + 1) for name in values}
    return replace(item, **values, edited=item.edited | stamps)


def changed(item: Stored, **values: Any) -> Stored:
    """As `edited`, but a value that is already there does not count as a change."""
    return edited(item, **{name: value for name, value in values.items() if getattr(item, name) != value})


def merged(ours: Stored, theirs: Stored) -> Stored:
    """Two copies of one item as one. Order and repetition do not alter the result."""
    if ours == theirs:
        return ours
    # Fixed parts differ only where two devices logged one file; any rule does if both follow it.
    fixed = [name for name in ours.__struct_fields__ if name not in (*ours.EDITABLE, "edited")]
    base = min(ours, theirs, key=lambda item: _text([getattr(item, name) for name in fixed]))
    values, stamps = {}, {}
    for name in ours.EDITABLE:
        winner = max(ours, theirs, key=lambda item: _rank(item, name))
        values[name] = getattr(winner, name)
        if name in winner.edited:
            stamps[name] = winner.edited[name]
    return replace(base, **values, edited=stamps)


def _rank(item: Record | Leg | Model, name: str) -> tuple[int, bool, bytes]:
    value = getattr(item, name)
    return item.edited.get(name, 0), value is not None, _text(value)


def _text(value: object) -> bytes:
    return msgspec.json.encode(value, order="sorted")
