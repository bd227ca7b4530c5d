"""Reading and writing the log's rows."""

from collections.abc import Iterator, Sequence
from itertools import starmap

import msgspec
from msgspec.structs import replace

from cottonscout.logbook.database import Database
from cottonscout.logbook.edits import Stored
from cottonscout.logbook.names import name_key
from cottonscout.logbook.records import Entry, Kind, Leg, Model, Record

_PAGE = 500
_RECORD_COLUMNS = "time, walk, deleted, kind, refused, label, reviewed, model, severity, body"
_decode_record = msgspec.json.Decoder(Record).decode


class Count(msgspec.Struct, frozen=True, gc=False):
    """How many records are alike in all that a summary looks at."""

    walk: str | None
    kind: Kind
    refused: bool
    label: str | None
    reviewed: bool
    model: str
    severity: float | None
    leaves: int


class Tables(Database):
    def records_where(self, condition: str, values: Sequence[object] = ()) -> list[Record]:
        return list(self._numbered(condition, values).values())

    def records_numbered(self, numbers: Sequence[int]) -> Iterator[Record]:
        """Read a page at a time, so that a long export neither fills memory nor holds up a capture."""
        for start in range(0, len(numbers), _PAGE):
            page = numbers[start : start + _PAGE]
            found = self._numbered(f"number IN ({','.join(map(str, page))})", ())
            if len(found) < len(page):
                raise self.damaged("a listed record is missing")
            yield from (found[number] for number in page)

    def _numbered(self, condition: str, values: Sequence[object]) -> dict[int, Record]:
        rows = self.run(
            "SELECT number, CAST(records.body AS BLOB), field FROM records LEFT JOIN legs ON legs.id = walk "
            f"WHERE {condition}",
            values,
        )
        with self.explained():
            return {number: replace(_decode_record(body or ""), field=field) for number, body, field in rows}

    def record(self, record_id: str) -> Record | None:
        return next(iter(self.records_where("records.id = ?", [record_id])), None)

    def pictures(self, record_id: str) -> tuple[bytes, bytes | None]:
        rows = self.run(
            "SELECT photo, mask FROM pictures JOIN records USING (number) WHERE id = ?", [record_id]
        )
        if not rows:
            raise self.damaged(f"record {record_id} has no photo")
        return rows[0]

    def insert(self, entry: Entry) -> None:
        self.run(
            f"INSERT INTO records ({_RECORD_COLUMNS}, id) VALUES (?,?,?,?,?,?,?,?,?,?,?)", _row(entry.record)
        )
        self.run("INSERT INTO pictures VALUES (last_insert_rowid(), ?, ?)", [entry.mask, entry.photo])

    def update(self, record: Record) -> None:
        self.run(f"UPDATE records SET ({_RECORD_COLUMNS}) = (?,?,?,?,?,?,?,?,?,?) WHERE id = ?", _row(record))

    def update_mask(self, record_id: str, mask: bytes | None) -> None:
        self.run(
            "UPDATE pictures SET mask = ? WHERE number = (SELECT number FROM records WHERE id = ?)",
            [mask, record_id],
        )

    def counts(self, legs: Sequence[str] | None) -> list[Count]:
        """Of the records in these legs or, with None, in no walk."""
        alike = "walk, kind, refused, label, reviewed, model, severity"
        walks = "IS NULL" if legs is None else "IN (SELECT value FROM json_each(?))"
        rows = self.run(
            f"SELECT {alike}, count(*) FROM records WHERE deleted = 0 AND walk {walks} GROUP BY {alike}",
            [] if legs is None else [as_json(legs)],
        )
        return list(starmap(Count, rows))

    def legs(self, field: str | None = None, in_use: bool = False) -> list[Leg]:
        return self._bodies(
            Leg,
            "SELECT body FROM legs WHERE (? IS NULL OR field_key = ?) AND "
            "(NOT ? OR EXISTS (SELECT 1 FROM records WHERE deleted = 0 AND walk = legs.id))",
            [key := None if field is None else name_key(field), key, in_use],
        )

    def put_leg(self, leg: Leg) -> None:
        self.run("REPLACE INTO legs VALUES (?,?,?,?)", [leg.id, name_key(leg.field), leg.field, as_json(leg)])

    def models(self) -> dict[str, Model]:
        return {model.id: model for model in self._bodies(Model, "SELECT body FROM models ORDER BY rowid")}

    def put_model(self, model: Model) -> None:
        self.run("REPLACE INTO models VALUES (?,?)", [model.id, as_json(model)])

    def _bodies(self, kind: type[Stored], query: str, values: Sequence[object] = ()) -> list[Stored]:
        decode = msgspec.json.Decoder(kind).decode
        with self.explained():
            return [decode(body or "") for (body,) in self.run(query, values)]


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _row(record: Record) -> tuple[object, ...]:
    return (
        record.time.timestamp(),
        record.walk,
        record.deleted,
        record.kind,
        record.refused,
        record.label,
        record.correction is not None,
        record.answer.model,
        record.severity_percent,
        as_json(replace(record, field=None)),
        record.id,
    )
