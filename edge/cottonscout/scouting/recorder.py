"""The walk in hand: its field, its tally, and each change to the log, with a way to undo it."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cottonscout.bundle import Bundle
from cottonscout.camera import Frame
from cottonscout.diagnosis import Diagnosis
from cottonscout.drafts import replacing
from cottonscout.logbook import Kind, Logbook, Record
from cottonscout.logbook.entries import capture_entry, file_entry
from cottonscout.logbook.names import clean_name
from cottonscout.logbook.summary import Summary, summarise_walk
from cottonscout.logbook.wording import counted
from cottonscout.position import Fix
from cottonscout.scouting.notices import Notice
from cottonscout.settings import Settings

KIND_NAMES: dict[Kind, str] = {"sample": "sample", "spot_check": "spot check"}
UNDO_DEPTH = 200


@dataclass(frozen=True)
class Tally:
    field: str | None = None
    summary: Summary | None = None
    """None until the walk has a record."""
    unplaced: tuple[str, ...] = ()
    """The records that this session has saved with no field."""


class Recorder:
    """Its methods wait for the disk, and are for one thread at a time."""

    def __init__(self, log: Logbook, bundle: Bundle, settings: Settings, locate: Callable[[], Fix]) -> None:
        self.tally = Tally()
        self._log, self._bundle, self._settings, self._locate = log, bundle, settings, locate
        self._field: str | None = None
        self._walk: str | None = None
        self._unplaced: list[str] = []
        self._undo: deque[tuple[str, Callable[[], object]]] = deque(maxlen=UNDO_DEPTH)
        # There only while a walk is under way, so finding it at the start means that one was cut short.
        self._bookmark = log.path.with_name("walk-in-progress.txt")

    def begin(self, field: str | None) -> Notice | None:
        if field is None:
            with suppress(OSError, UnicodeError):
                interrupted = self._bookmark.read_text(encoding="utf-8")
                field = interrupted if self._log.current_walk(interrupted, self._locate()) else None
        return self.set_field(field) if field else None

    def finish(self) -> None:
        if self._field:
            self._log.leave(self._field, self._locate())
            self._set_bookmark(None)

    def set_field(self, field: str | None) -> Notice:
        field = clean_name(field or "") or None
        walk = self._log.current_walk(field, self._locate()) if field else None
        self._field, self._walk = (walk.field, walk.id) if walk else (field, None)
        self._set_bookmark(self._field)
        if walk:
            return Notice(f"Resumed the walk of {walk.field}. For a new walk or another field, press f.")
        return Notice(f"A new walk of {field}" if field else "No field: leaves give no field figures")

    def _set_bookmark(self, field: str | None) -> None:
        with suppress(OSError):  # If the disk is at fault, the first capture says so.
            if field is None:
                self._bookmark.unlink()
                return
            with replacing(self._bookmark) as draft:
                draft.write_text(field, encoding="utf-8")

    def new_walk(self) -> Notice:
        if self._field:
            self._log.end_walk(self._field)
        return self.set_field(self._field)

    def rename_field(self, name: str) -> Notice:
        if self._field in self._log.fields():
            self._log.rename_field(self._field, name)
        self.set_field(name)
        return Notice(f"The field is now called {self._field}", "good")

    def save(self, diagnosis: Diagnosis, frame: Frame, fix: Fix, kind: Kind, asked: bool) -> Record | None:
        """None for a photo that the log has already. Only one `asked` for comes back from deletion."""
        if frame.path:
            entry = file_entry(diagnosis, frame.pixels, frame.path)
        else:
            entry = capture_entry(diagnosis, frame.pixels, fix)
        known = self._log.tables.record(entry.record.id)
        if known and not (known.deleted and asked):
            return None
        [record] = self._log.add([entry], self._bundle, self._field, self._settings.scout, kind)
        if known:
            self._log.restore([record.id])
            self._log.set_kind([record.id], kind)
            [record] = self._log.move([record.id], self._field)
        self._walk = record.walk
        if record.walk is None:
            self._unplaced.append(record.id)
        self._undo.append((f"{self._title(record)} is out of the log", lambda: self._log.delete([record.id])))
        return record

    def undo(self) -> Notice:
        if not self._undo:
            return Notice("Nothing to undo")
        outcome, revert = self._undo[-1]
        revert()
        self._undo.pop()
        return Notice(f"Undone: {outcome}", "good")

    def correct(self, record_id: str, label: str | None) -> Notice:
        before = self._log.get(record_id)
        after = self._log.correct(record_id, label, new=True)
        earlier = before.correction.label if before.correction else None
        self._undo.append(
            (f"it is {self._title(before)} again", lambda: self._log.correct(record_id, earlier, new=True))
        )
        done = {"confirmed": "Confirmed as", "corrected": "Corrected to", None: "Back to the model's answer:"}
        return Notice(f"{done[after.review]} {self._title(after)}", "good")

    def set_note(self, record_id: str, note: str) -> Notice:
        earlier = self._log.get(record_id).note
        self._log.set_note(record_id, note)
        self._undo.append(("the note is as it was", lambda: self._log.set_note(record_id, earlier)))
        return Notice("Note saved", "good")

    def set_kind(self, record_id: str, kind: Kind) -> Notice:
        earlier = self._log.get(record_id).kind
        self._log.set_kind([record_id], kind)
        self._undo.append(
            (f"it is a {KIND_NAMES[earlier]} again", lambda: self._log.set_kind([record_id], earlier))
        )
        return Notice(f"This leaf is now a {KIND_NAMES[kind]}", "good")

    def delete(self, record_id: str) -> Notice:
        [record] = self._log.delete([record_id])
        self._undo.append(
            (f"{self._title(record)} is back in the log", lambda: self._log.restore([record_id]))
        )
        return Notice(f"Deleted {self._title(record)}. Press u to undo.", "good")

    def move(self, record_ids: tuple[str, ...], field: str | None) -> Notice:
        legs = [self._log.get(record_id).walk for record_id in record_ids]
        walks = [self._log.walk(leg) if leg else None for leg in legs]
        moved = self._log.move(record_ids, field)
        leaves = counted(len(moved), "leaf", "leaves")

        def move_back() -> None:
            for record_id, walk in zip(record_ids, walks, strict=True):
                self._log.move([record_id], walk)

        self._undo.append((f"{leaves} moved back", move_back))
        return Notice(f"Moved {leaves} to {moved[0].field or 'no field'}", "good")

    def write_report(self, field: str) -> Notice:
        from cottonscout.exports import export

        words = "".join(letter if letter.isalnum() else " " for letter in field).split()
        name = "-".join([*words, f"{datetime.now():%Y-%m-%d-%H%M%S}"])[-70:]
        path = Path(self._log.path.parent, "reports", f"{name}.html")
        export(self._log, "html", path, self._settings.grades, field=field)
        return Notice(f"Report written to {path}", "good")

    def recount(self) -> None:
        field, summary = self._field, None
        if field:
            # A replayed photo joins the walk of its own day, which need not be the one for the present.
            walks = (walk for walk in self._log.walks(field) if self._walk in walk.legs)
            walk = next(walks, None) or self._log.current_walk(field, self._locate())
            summary = summarise_walk(self._log, self._settings.grades, walk) if walk else None
        records = () if field else map(self._log.get, dict.fromkeys(self._unplaced))
        unplaced = tuple(record.id for record in records if not (record.deleted or record.walk))
        self.tally = Tally(field, summary, unplaced)

    def _title(self, record: Record) -> str:
        return self._log.catalogue().title(record)
