"""The log's interface: adding, finding and changing records."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from cottonscout.home import home
from cottonscout.logbook.catalogue import Catalogue, label_key
from cottonscout.logbook.database import WAIT_S, LogError
from cottonscout.logbook.edits import changed, edited
from cottonscout.logbook.names import clean_name, name_key
from cottonscout.logbook.records import MAX_NOTE, Correction, Entry, Kind, Leg, Model, Record
from cottonscout.logbook.tables import Tables, as_json
from cottonscout.logbook.walks import LONGEST_BREAK, Walk, joined, leg_at, leg_for
from cottonscout.position.fix import Fix
from cottonscout.text import storable

if TYPE_CHECKING:
    from cottonscout.bundle import Bundle


def log_path(folder: str | os.PathLike[str] | None = None) -> Path:
    return Path(home() if folder is None else folder) / "logbook.sqlite"


class Logbook:
    """The log in a folder, by default the user's. Threads and processes may share it.

    A method that writes has reached the disk when it returns, or has raised `LogError` and changed nothing.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, wait_s: float = WAIT_S) -> None:
        self.path = log_path(folder)
        self.tables = Tables(self.path, wait_s)
        self._undated: dict[str, tuple[str | None, float]] = {}

    def __enter__(self) -> "Logbook":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.tables.close()

    def add(
        self,
        entries: Iterable[Entry],
        bundle: "Bundle",
        field: str | None = None,
        scout: str = "",
        kind: Kind = "sample",
    ) -> list[Record]:
        """Save entries in one commit, each in the field's walk for its time.

        A file that is already in the log stays one record, and keeps its field, correction and deletion.
        """
        entries, field, scout = list(entries), clean_name(field or ""), clean_name(scout)
        with self.tables.writing():
            self._remember(bundle)
            legs = self._legs(field)
            saved = {}
            for entry in sorted(entries, key=lambda entry: entry.record.time):
                known = self.tables.record(entry.record.id)
                record = self._answered_again(known, entry) if known else entry.record
                if field and record.walk is None:
                    leg = self._leg_for(legs, field, record)
                    record = replace(record, walk=leg.id, field=leg.field)
                    record = edited(record, walk=leg.id) if known else record
                    self._follow_true_time(record)
                if known is None:
                    record = replace(record, scout=scout, kind=kind)
                    self.tables.insert(Entry(record, entry.photo, entry.mask))
                elif record != known:
                    self.tables.update(record)
                saved[record.id] = record
        return [saved[entry.record.id] for entry in entries]

    def _remember(self, bundle: "Bundle") -> None:
        known = self.tables.models().get(bundle.id)
        model = changed(
            known or Model(id=bundle.id, classes=()),
            crop=bundle.manifest.crop,
            classes=bundle.manifest.classes,
        )
        if model != known:
            self.tables.put_model(model)

    def _answered_again(self, known: Record, entry: Entry) -> Record:
        old, new = known.answer, entry.record.answer
        # A correction stays beside the answer that it corrected.
        if known.correction or (old.model, old.tier, old.verdict) == (new.model, new.tier, new.verdict):
            return known
        self.tables.update_mask(known.id, entry.mask)
        return edited(known, answer=new)

    def _legs(self, field: str) -> dict[str, Leg]:
        return {leg.id: leg for leg in self.tables.legs(field)} if field else {}

    def _leg_for(self, legs: dict[str, Leg], field: str, record: Record, ended_too: bool = False) -> Leg:
        leg = leg_for(list(legs.values()), field, record, ended_too)
        if leg != legs.get(leg.id):
            self.tables.put_leg(leg)
            legs[leg.id] = leg
        return leg

    def _follow_true_time(self, record: Record) -> None:
        """Leaves that this run took before the true time arrived belong with the first one taken after."""
        if record.time_source == "unverified_clock":
            self._undated[record.id] = (record.walk, time.monotonic())
        elif record.time_source != "photo":
            for earlier in self._undated_records(record.field or ""):
                self.tables.update(changed(earlier, walk=record.walk))

    def _undated_records(self, field: str) -> list[Record]:
        since = time.monotonic() - LONGEST_BREAK.total_seconds()
        recent = {record_id: walk for record_id, (walk, at) in list(self._undated.items()) if at > since}
        records = (record for record in map(self.tables.record, recent) if record)
        return [r for r in records if r.walk == recent[r.id] and name_key(r.field or "") == name_key(field)]

    def get(self, record_id: str) -> Record:
        """A record, deleted or not, by its id or enough of the start of it."""
        start = storable(record_id).strip().lower()
        found = self.tables.records_where("records.id BETWEEN ? AND ? LIMIT 2", [start, start + "~"])
        if len(found) > 1 and start:
            raise LogError(f"several records start with {start!r}, such as {found[0].id} and {found[1].id}")
        if not found or not start:
            raise LogError(f"no record has the id {start!r}; `cottonscout log list` shows them")
        return found[0]

    def records(
        self,
        field: str | None = None,
        walk: Walk | None = None,
        limit: int | None = None,
        offset: int = 0,
        newest_first: bool = False,
        deleted: bool | None = False,
    ) -> Iterator[Record]:
        """Records in order of time, read as they are needed.

        A `field` of "" means those with none. `deleted=None` means both kept and deleted records.
        """
        condition, values = self._selecting(field, walk, deleted)
        order = "DESC" if newest_first else "ASC"
        rows = self.tables.run(
            f"SELECT number FROM records {'' if walk else 'INDEXED BY history'} WHERE {condition} "
            f"ORDER BY time {order}, number {order} LIMIT ? OFFSET ?",
            [*values, -1 if limit is None else limit, offset],
        )
        return self.tables.records_numbered([number for (number,) in rows])

    def count(self, field: str | None = None, walk: Walk | None = None, deleted: bool | None = False) -> int:
        condition, values = self._selecting(field, walk, deleted)
        return self.tables.run(f"SELECT count(*) FROM records WHERE {condition}", values)[0][0]

    def _selecting(self, field: str | None, walk: Walk | None, deleted: bool | None) -> tuple[str, list[str]]:
        condition = "deleted IN (0, 1)" if deleted is None else f"deleted = {deleted:d}"
        if walk or field:
            legs = walk.legs if walk else [leg.id for leg in self.tables.legs(field)]
            return f"{condition} AND walk IN (SELECT value FROM json_each(?))", [as_json(legs)]
        return condition if field is None else f"{condition} AND walk IS NULL", []

    def entry(self, record: Record) -> Entry:
        """The record with its photo and mask."""
        return Entry(record, *self.tables.pictures(record.id))

    def catalogue(self) -> Catalogue:
        return Catalogue(self.tables.models())

    def correct(self, record_id: str, label: str | None, new: bool = False) -> Record:
        """Say what a leaf really has; None takes that back. `new` allows a class that no model has."""
        record = self.get(record_id)
        if label is None:
            return self._edit([record.id], correction=None)[0]
        catalogue = self.catalogue()
        name = self._class_name(catalogue, label, new)
        info = catalogue.info(name, record.answer.model)
        severity = 0.0 if info.healthy else record.answer.lesion_percent if info.area_severity else None
        # Stamping the answer too keeps the two together when logs merge.
        return self._edit([record.id], correction=Correction(name, severity), answer=record.answer)[0]

    def _class_name(self, catalogue: Catalogue, label: str, new: bool) -> str:
        if info := catalogue.named(label):
            return info.name
        name = label_key(clean_name(label))
        if not new and not self.tables.run("SELECT 1 FROM records WHERE label = ? LIMIT 1", [name]):
            known = ", ".join(map(repr, catalogue.classes))
            raise LogError(
                f"{label!r} is not a class. Use one of {known}, or add --new for another condition"
            )
        if not name or re.search(r"[|:/\\]", name):
            raise LogError(f"{label!r} cannot name a class: it must have a word, and none of | : / \\")
        return name

    def set_note(self, record_id: str, note: str) -> Record:
        if len(note) > MAX_NOTE:
            raise LogError(f"a note can have {MAX_NOTE} characters at most, not {len(note)}")
        return self._edit([record_id], note=storable(note))[0]

    def set_kind(self, record_ids: Sequence[str], kind: Kind) -> list[Record]:
        return self._edit(record_ids, kind=kind)

    def delete(self, record_ids: Sequence[str]) -> list[Record]:
        """Take records out of every list, figure and report. `restore` brings them back."""
        return self._edit(record_ids, deleted=True)

    def restore(self, record_ids: Sequence[str]) -> list[Record]:
        return self._edit(record_ids, deleted=False)

    def _edit(self, record_ids: Sequence[str], **values: Any) -> list[Record]:
        with self.tables.writing():
            records = [edited(self.get(record_id), **values) for record_id in record_ids]
            for record in records:
                self.tables.update(record)
        return records

    def move(self, record_ids: Sequence[str], to: str | Walk | None) -> list[Record]:
        """Move records into a walk; into a field, each to the walk for its time; or out of any field."""
        if isinstance(to, Walk):
            return [replace(record, field=to.field) for record in self._edit(record_ids, walk=to.id)]
        field = clean_name(to or "")
        with self.tables.writing():
            legs = self._legs(field)
            moved = []
            for record in sorted(map(self.get, record_ids), key=lambda record: record.time):
                leg = self._leg_for(legs, field, record, ended_too=True) if field else None
                moved.append(replace(edited(record, walk=leg and leg.id), field=leg and leg.field))
                self.tables.update(moved[-1])
        return moved

    def fields(self) -> list[str]:
        """The fields that have records, the one last walked first."""
        return list(dict.fromkeys(walk.field for walk in reversed(self.walks())))

    def rename_field(self, old: str, new: str, merge: bool = False) -> None:
        """Rename a field. Taking another field's name makes the two one, so it needs `merge`."""
        if not (name := clean_name(new)):
            raise LogError("a field's name cannot be empty")
        with self.tables.writing():
            if not (legs := self.tables.legs(old)):
                raise self.no_such_field(old)
            if not merge and name_key(old) != name_key(name) and self.count(name):
                raise LogError(f"there is already a field {name!r}. Add --merge to make the two one")
            for leg in (*legs, *self.tables.legs(name)):
                self.tables.put_leg(changed(leg, field=name))

    def no_such_field(self, name: str) -> LogError:
        known = ", ".join(map(repr, self.fields())) or "none yet"
        return LogError(f"the log has no field {name!r}. Its fields: {known}")

    def walks(self, field: str | None = None) -> list[Walk]:
        """The walks that have records, oldest first."""
        return joined(self.tables.legs(field, in_use=True))

    def walk(self, walk_id: str) -> Walk:
        """A walk by a record's `walk`, or enough of the start of it."""
        start = walk_id.strip().lower()
        found = [walk for walk in self.walks() if any(leg.startswith(start) for leg in walk.legs)]
        if len(found) != 1 or not start:
            raise LogError(f"{walk_id!r} does not name one walk; `cottonscout log walks` shows them")
        return found[0]

    def current_walk(self, field: str, now: Fix) -> Walk | None:
        """The walk that a capture would now join, if that has records."""
        leg = leg_at(self.tables.legs(field), now.time, now.time_source)
        undated = [] if now.time_source == "unverified_clock" else self._undated_records(field)
        leg_id = undated[-1].walk if undated else leg and leg.id
        return next((walk for walk in self.walks(field) if leg_id in walk.legs), None)

    def end_walk(self, field: str) -> None:
        """Make the next capture in this field begin a new walk."""
        for record in self._undated_records(field):
            del self._undated[record.id]
        with self.tables.writing():
            for leg in self.tables.legs(field):
                if not leg.ended:
                    self.tables.put_leg(edited(leg, ended=True))

    def leave(self, field: str, now: Fix) -> None:
        """Call on quitting. A clock that cannot tell next week from the next minute ends the walk here."""
        if now.time_source == "unverified_clock":
            self.end_walk(field)
