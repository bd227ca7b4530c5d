"""`cottonscout log`: reading, correcting, exporting and merging the log."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cottonscout.cli.options import json_option

if TYPE_CHECKING:
    from cottonscout.logbook import Logbook, Record, Walk

# Export formats, with the endings that imply them.
_FORMATS = {"csv": ".csv", "geojson": ".geojson", "html": ".html", "dataset": None, "archive": ".zip"}
_LISTED = 50

_field_option = click.option("--field", metavar="NAME", help="Only this field.")
_walk_option = click.option("--walk", "walk_id", metavar="ID", help="Only this walk; `log walks` lists them.")
_ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
_out_option = click.option("--out", type=click.Path(path_type=Path), required=True, help="Where to write.")


@click.group()
def log() -> None:
    """Read, correct, export and merge the log of leaves.

    An ID may be cut short, as `log list` shows it.
    """


@log.command("list")
@_field_option
@_walk_option
@click.option(
    "--last",
    type=click.IntRange(1, 10**12),
    metavar="N",
    help=f"Only the newest N. [default: {_LISTED} on a terminal, else all]",
)
@click.option("--deleted", is_flag=True, help="List the deleted records instead.")
@json_option
def list_(field: str | None, walk_id: str | None, last: int | None, deleted: bool, as_json: bool) -> None:
    """List records, oldest first."""
    from cottonscout.cli.log_text import record_lines

    book = _opened()
    walk = _chosen(book, field, walk_id)
    total = book.count(field, walk, deleted)
    shown = min(total, last or (_LISTED if sys.stdout.isatty() and not as_json else total))
    records = book.records(field, walk, offset=total - shown, deleted=deleted)
    if as_json:
        _print_json(record.to_dict() for record in records)
    elif total:
        _print(record_lines(records, book.catalogue(), book.fields()))
    if not total:
        _say(f"No {'deleted ' if deleted else ''}records in {book.path}.")
    elif shown < total and not last:
        _say(f"The last {shown} of {total:,} records; --last N shows more.")


@log.command()
@click.argument("record_id", metavar="ID")
@click.option("--photo", type=click.Path(path_type=Path), help="Also save its photo as this JPEG file.")
@json_option
def show(record_id: str, photo: Path | None, as_json: bool) -> None:
    """Show all that is known of one record."""
    from cottonscout.cli.log_text import record_details
    from cottonscout.exports import writing_to

    book = _opened()
    record = book.get(record_id)
    if photo:
        with writing_to(photo, book.path, overwrite=False) as draft:
            draft.write_bytes(book.entry(record).photo)
    if as_json:
        _print_json([record.to_dict()])
    else:
        _print(record_details(record, book.catalogue()))


@log.command()
@click.argument("record_id", metavar="ID")
@click.argument("label", metavar="[CLASS]", required=False)
@click.option("--confirm", is_flag=True, help="The model was right.")
@click.option("--undo", is_flag=True, help="Take a correction or confirmation back.")
@click.option("--new", is_flag=True, help="CLASS is a condition that the model does not know.")
def correct(record_id: str, label: str | None, confirm: bool, undo: bool, new: bool) -> None:
    """Say what a leaf really has. The model's answer is kept beside it."""
    if (label is not None) + confirm + undo != 1:
        raise click.UsageError("Give one of CLASS, --confirm and --undo.")
    book = _opened()
    record = book.get(record_id)
    if confirm and (label := record.answer.label) is None:
        raise click.ClickException(f"the model named no class for {record.short_id}, so give the CLASS")
    _print_changed(book, [book.correct(record.id, label, new)])


@log.command()
@click.argument("record_id", metavar="ID")
@click.argument("text")
def note(record_id: str, text: str) -> None:
    """Set a record's note; "" clears it."""
    book = _opened()
    _print_changed(book, [book.set_note(record_id, text)])


@log.command()
@_ids_argument
@click.option(
    "--as", "kind", type=click.Choice(["sample", "spot-check"]), required=True, help="What they are."
)
def mark(ids: tuple[str, ...], kind: str) -> None:
    """Mark records as samples or as spot checks."""
    book = _opened()
    _print_changed(book, book.set_kind(ids, "sample" if kind == "sample" else "spot_check"))


@log.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--from-walk", metavar="ID", help="Move all of this walk's records.")
@click.option("--to", metavar="NAME", help='The field to move them to; "" for none.')
@click.option("--to-walk", metavar="ID", help="The walk to move them to.")
def move(ids: tuple[str, ...], from_walk: str | None, to: str | None, to_walk: str | None) -> None:
    """Move records to another field or walk."""
    if bool(ids) == bool(from_walk) or (to is None) == (not to_walk):
        raise click.UsageError("Give IDs or --from-walk, and --to or --to-walk.")
    book = _opened()
    if from_walk:
        ids = tuple(record.id for record in book.records(walk=book.walk(from_walk), deleted=None))
    _print_changed(book, book.move(ids, book.walk(to_walk) if to_walk else to))


@log.command()
@_ids_argument
def delete(ids: tuple[str, ...]) -> None:
    """Take records out of every list, figure and report."""
    book = _opened()
    _print_changed(book, book.delete(ids))
    _say("Deleted. `cottonscout log restore ID` brings a record back.")


@log.command()
@_ids_argument
def restore(ids: tuple[str, ...]) -> None:
    """Bring deleted records back."""
    book = _opened()
    _print_changed(book, book.restore(ids))


@log.command()
@click.argument("old")
@click.argument("new")
@click.option("--merge", is_flag=True, help="NEW is another field, and the two are to become one.")
def rename(old: str, new: str, merge: bool) -> None:
    """Rename a field."""
    _opened().rename_field(old, new, merge)
    _say(f"Renamed {old!r} to {new!r}.")


@log.command()
@_field_option
def walks(field: str | None) -> None:
    """List each field's walks."""
    from cottonscout.cli.log_text import walk_lines
    from cottonscout.logbook.summary import summarise_fields

    book = _opened()
    _chosen(book, field, None)
    if fields := summarise_fields(book, _grades(), field):
        _print(walk_lines(fields))
    else:
        _say("No walks yet: give --field to `scout` or `diagnose`.")


@log.command()
@_field_option
@_walk_option
@json_option
def summary(field: str | None, walk_id: str | None, as_json: bool) -> None:
    """Give each field's incidence, severity and change."""
    from cottonscout.cli.log_text import field_lines, summary_lines
    from cottonscout.logbook.summary import summarise_fields, summarise_walk

    book, grades = _opened(), _grades()
    if walk := _chosen(book, field, walk_id):
        figures = summarise_walk(book, grades, walk)
        if as_json:
            _print_json([{"field": walk.field, "walks": [figures.to_dict()]}])
        else:
            _print(summary_lines(figures))
        return
    fields = summarise_fields(book, grades, field)
    if as_json:
        _print_json(each.to_dict() for each in fields)
    else:
        _print(line for each in fields for line in field_lines(each))
    if field is None and (unplaced := book.count(field="")):
        _say(f"Records with no field, left out: {unplaced:,}. `cottonscout log move` gives them one.")
    elif not fields:
        _say(f"No records in {book.path}.")


@log.command("export")
@click.option("--format", "kind", type=click.Choice(list(_FORMATS)), help="[default: by the ending of --out]")
@_out_option
@_field_option
@_walk_option
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@click.option("--decimal-comma", is_flag=True, help="CSV for spreadsheets that write 1,5 and separate with ;")
def export_(
    kind: str | None, out: Path, field: str | None, walk_id: str | None, force: bool, decimal_comma: bool
) -> None:
    """Write a table, a map, the report, training photos or a backup.

    \b
    csv      a row a record, for a spreadsheet
    geojson  a point a record, for a map
    html     the field report, in one file
    dataset  a folder of the confirmed and corrected photos, for `train`
    archive  the backup, with photos and masks, for `log import`
    """
    from cottonscout.exports import export

    kind = kind or next((name for name, ending in _FORMATS.items() if ending == out.suffix.lower()), None)
    if kind is None:
        raise click.UsageError(f"Give --format: one of {', '.join(_FORMATS)}.")
    book = _opened()
    walk = _chosen(book, field, walk_id)
    # A slip in the settings must not stand between the user and a backup.
    grades = _grades() if kind == "html" else ()
    count = export(book, kind, out, grades, field, walk, force, decimal_comma, _progress)
    _say(f"Wrote {out}: {count:,} record{'s' * (count != 1)}.")


@log.command("import")
@click.argument("archive", type=click.Path(path_type=Path))
def import_(archive: Path) -> None:
    """Restore a backup, or merge another device's. Doing it twice is harmless."""
    from cottonscout.exports.merging import import_archive

    done = import_archive(_opened(), archive, _progress)
    click.echo(f"{done.added:,} added, {done.updated:,} updated, {done.unchanged:,} already here.")


@log.command("rescue")
@_out_option
def rescue_(out: Path) -> None:
    """Save what can be read of a damaged log as an archive."""
    from cottonscout.exports import writing_to
    from cottonscout.exports.rescue import rescue
    from cottonscout.logbook.book import log_path

    with writing_to(out, log_path(), overwrite=False) as draft:
        saved, lost = rescue(log_path(), draft, _progress)
    click.echo(f"{saved:,} rescued into {out}, {'an unknown number' if lost is None else lost} unreadable.")
    _say(f"Now move {log_path()} aside, and run `cottonscout log import` on this and on your latest archive.")


def _opened() -> "Logbook":
    from cottonscout.logbook import Logbook

    return click.get_current_context().with_resource(Logbook())


def _grades() -> tuple[float, ...]:
    from cottonscout.settings import load_settings

    return load_settings().grades


def _chosen(book: "Logbook", field: str | None, walk_id: str | None) -> "Walk | None":
    """The walk, if one is asked for. A mistyped field is an error, not an empty result."""
    if field is not None and walk_id is not None:
        raise click.UsageError("Give --field or --walk, not both.")
    if field and not book.count(field, deleted=None):
        raise book.no_such_field(field)
    return None if walk_id is None else book.walk(walk_id)


def _progress(items: Iterable[Any], total: int, doing: str) -> Iterable[Any]:
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, doing, total, leave=False, unit="", delay=0.5)


def _print_changed(book: "Logbook", records: list["Record"]) -> None:
    from cottonscout.cli.log_text import record_lines

    _print(record_lines(records, book.catalogue(), [record.field or "" for record in records]))


def _print(lines: Iterable[str]) -> None:
    _write(f"{line}\n".encode(sys.stdout.encoding, "replace") for line in lines)


def _print_json(objects: Iterable[object]) -> None:
    import msgspec

    _write(msgspec.json.encode(each) + b"\n" for each in objects)


def _write(lines: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(lines)
    sys.stdout.buffer.flush()


def _say(message: str) -> None:
    click.echo(message, err=True)
