import io
import json
import shutil
import tempfile
import zipfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from cottonscout.exports import export
from cottonscout.exports.merging import Imported, import_archive
from cottonscout.logbook import Logbook, LogError
from cottonscout.logbook.entries import file_entry
from cottonscout.logbook.summary import summarise_fields

SAMPLE = Path(__file__).with_name("format_1") / "archive.zip"
GRADES = (5, 20, 40)


def carry(source, target):
    path = source.path.with_name("carried.zip")
    export(source, "archive", path, GRADES, overwrite=True)
    return import_archive(target, path)


def unsynced(folder):
    log = Logbook(folder)
    log.tables.run("PRAGMA synchronous = OFF")
    return log


def members():
    with zipfile.ZipFile(SAMPLE) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def with_last_record(files, **changes):
    *lines, last = files["records.jsonl"].splitlines()
    return files | {"records.jsonl": b"\n".join([*lines, json.dumps(json.loads(last) | changes).encode()])}


def with_photos(files, content):
    return {name: content if name.startswith("photos/") else old for name, old in files.items()}


def wide_jpeg():
    stream = io.BytesIO()
    Image.new("L", (9000, 8)).save(stream, "JPEG")
    return stream.getvalue()


@pytest.fixture
def other(tmp_path):
    with Logbook(tmp_path / "other") as opened:
        yield opened


def test_an_archive_restores_everything_and_twice_changes_nothing(add, log, other, contents):
    log.correct(add("unsure").id, "spot")
    log.delete([add("wilt", kind="spot_check").id])
    log.set_note(add(field=None).id, "two\nlines \u2028 ✓")
    assert carry(log, other) == Imported(added=3)
    assert carry(log, other) == carry(other, log) == Imported(unchanged=3)
    assert contents(other) == contents(log)


def test_an_old_archive_undoes_nothing_even_after_the_clock_went_back(add, log, other, monkeypatch):
    corrected, deleted = add(), add()
    log.correct(corrected.id, "spot")
    carry(log, other)
    monkeypatch.setattr("time.time_ns", lambda: 0)
    monkeypatch.setattr("time.time", lambda: 0)
    log.correct(corrected.id, "wilt")
    log.delete([deleted.id])
    log.rename_field("North", "East")
    other.set_note(corrected.id, "by the ditch")
    assert carry(other, log) == Imported(updated=1, unchanged=1)
    assert [(r.label, r.note, r.field) for r in log.records()] == [("wilt", "by the ditch", "East")]


def test_two_scouts_in_one_field_make_one_walk(add, log, other):
    add("spot", 3), add(hours=2)
    add(hours=1, field="NORTH", to=other)
    carry(other, log)
    [field] = summarise_fields(log, GRADES)
    assert [summary.samples for summary in field.walks] == [3]


def test_a_file_logged_on_two_devices_is_one_leaf(log, other, bundle, answer, leaf, tmp_path, contents):
    Image.fromarray(leaf.photo).save(photo := tmp_path / "leaf.png")
    log.add([file_entry(answer("unsure", tier="fast"), leaf.photo, photo)], bundle, "North")
    other.correct(other.add([file_entry(answer("spot"), leaf.photo, photo)], bundle)[0].id, "wilt")
    carry(other, log), carry(log, other)
    assert [(r.label, r.answer.label, r.field) for r in log.records()] == [("wilt", "spot", "North")]
    assert contents(log) == contents(other)


ACTIONS = {
    "correct": lambda log, record, n: log.correct(record.id, ("healthy", "spot", None)[n]),
    "note": lambda log, record, n: log.set_note(record.id, str(n)),
    "delete": lambda log, record, n: log.delete([record.id]),
    "restore": lambda log, record, n: log.restore([record.id]),
    "move": lambda log, record, n: log.move([record.id], ("North", "South", None)[n]),
    "rename": lambda log, record, n: record.field and log.rename_field(record.field, f"F{n}", merge=True),
}
three = st.integers(0, 2)


@settings(max_examples=20)
@given(st.lists(st.tuples(three, st.sampled_from([*ACTIONS, "carry"]), three), min_size=4, max_size=14))
def test_devices_agree_once_they_have_swapped_archives(entry, bundle, contents, steps):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        logs = [stack.enter_context(unsynced(Path(folder, name))) for name in "abc"]
        for log in logs:
            log.add([entry()], bundle, "North")
        carry(logs[0], logs[1]), carry(logs[0], logs[2])
        for device, action, n in steps:
            if action == "carry":
                carry(logs[device], logs[n])
            else:
                ACTIONS[action](logs[device], next(logs[device].records(deleted=None)), n)
        for source, target in ((0, 1), (1, 2), (2, 0), (0, 1)):
            carry(logs[source], logs[target])
        assert contents(logs[0]) == contents(logs[1]) == contents(logs[2])
        assert carry(logs[2], logs[1]) == Imported(unchanged=3)


def test_an_archive_unpacked_and_zipped_again_still_imports(log, other, tmp_path, contents):
    files = {f"backup/{name}": content for name, content in members().items()}
    import_archive(log, zipped(tmp_path / "again.zip", files | {"__MACOSX/backup/._logbook.json": b"\0"}))
    import_archive(other, SAMPLE)
    assert contents(log) == contents(other)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda files: with_last_record(files, id="../../escape"), "matching regex"),
        (lambda files: with_last_record(files, walk="0" * 8 + "-0000" * 3 + "-" + "0" * 12), "walk or model"),
        (lambda files: with_last_record(files, time="0001-01-01T00:00:00+05:00"), "not a likely time"),
        (lambda files: with_last_record(files, note="x" * (2 << 20)), "over 1 MB"),
        (lambda files: files | {"records.jsonl": files["records.jsonl"].splitlines()[0]}, "holds 1"),
        (lambda files: files | {"logbook.json": b'{"format": 2, "records": "new"}'}, "upgrade cottonscout"),
        (lambda files: files | {"logbook.json": b'{"x":' + b"[" * 10**6}, "not a sound archive"),
        (lambda files: files | {"padding": bytes(128 << 20)}, "100 times its size"),
        (lambda files: with_photos(files, b"%!PS-Adobe-3.0 EPSF-3.0"), "not a readable JPEG"),
        (lambda files: with_photos(files, wide_jpeg()), "pixels a side"),
        (lambda files: {n: c for n, c in files.items() if not n.startswith("photos")}, "is missing"),
        (lambda files: {"holiday.jpg": b""}, "must hold one logbook.json"),
    ],
)
def test_a_faulty_archive_is_refused_and_changes_nothing(log, tmp_path, spoil, message):
    before = log.path.read_bytes()
    with pytest.raises(LogError, match=message):
        import_archive(log, zipped(tmp_path / "bad.zip", spoil(members())))
    assert log.path.read_bytes() == before


def test_a_strangers_names_reach_nothing_outside(log, tmp_path, monkeypatch):
    (inside := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(inside)
    files = with_last_record(members(), correction={"label": "../../out", "severity_percent": None})
    files |= {"../escape.py": b"raise SystemExit", str(tmp_path / "absolute"): b""}
    import_archive(log, zipped(inside / "theirs.zip", files))
    export(log, "dataset", "dataset", GRADES)
    made = {path.relative_to(tmp_path).parts[:3] for path in tmp_path.rglob("*") if path.is_file()}
    assert made == {("a", "b", "theirs.zip"), ("a", "b", "dataset")}
    assert (inside / "dataset" / "out").is_dir()


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=8), inner, max_size=2),
    max_leaves=3,
)


def places(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ():
        yield tree, key
        yield from places(tree[key])


def imports_whole_or_not_at_all(path):
    with unsynced(path.parent) as log:
        with suppress(LogError):
            import_archive(log, path)
        assert log.count(deleted=None) in (0, json.loads(members()["logbook.json"])["records"])
        if log.count():
            for kind in ("csv", "geojson", "html", "archive"):
                assert export(log, kind, path.with_name(kind), GRADES)


@given(st.data(), values)
def test_any_value_anywhere_is_refused_or_usable(data, value):
    files = members()
    index, *records = tree = [*map(json.loads, [files["logbook.json"], *files["records.jsonl"].splitlines()])]
    parent, key = data.draw(st.sampled_from([place for part in tree for place in places(part)]))
    parent[key] = value
    files |= {"logbook.json": json.dumps(index), "records.jsonl": "\n".join(map(json.dumps, records))}
    with tempfile.TemporaryDirectory() as folder:
        imports_whole_or_not_at_all(zipped(Path(folder, "a.zip"), files))


@given(st.floats(0, 1), st.binary(min_size=1, max_size=6))
def test_damage_anywhere_is_refused_or_harmless(where, junk):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copy(SAMPLE, folder))
        with path.open("r+b") as stream:
            stream.seek(int(where**0.2 * path.stat().st_size))  # Mostly near the end, where the directory is.
            stream.write(junk)
        imports_whole_or_not_at_all(path)


@pytest.mark.parametrize("damage", ["UPDATE pictures SET photo = zeroblob(99)", "DELETE FROM legs"])
def test_a_backup_that_could_not_be_restored_is_not_written(add, log, other, damage):
    add()
    log.tables.run(damage)
    with pytest.raises(LogError, match="is damaged"):
        carry(log, other)
