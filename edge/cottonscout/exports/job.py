"""What an export is asked to cover."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cottonscout.logbook import Logbook, Record, Walk

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Passes items through, given their number and what is being done with them."""


def no_progress(items: Iterable[Any], total: int, doing: str) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Job:
    log: Logbook
    grades: Sequence[float]
    field: str | None
    walk: Walk | None
    decimal_comma: bool
    progress: Progress

    def records(self, deleted: bool | None = False) -> Iterator[Record]:
        records = self.log.records(self.field, self.walk, deleted=deleted)
        yield from self.progress(records, self.log.count(self.field, self.walk, deleted), "Exporting")
