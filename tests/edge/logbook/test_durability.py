import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from cottonscout.logbook import Logbook, LogError


@pytest.fixture
def writer(add, bundle):
    add()
    return lambda job, *rest: [
        sys.executable,
        Path(__file__).with_name("writer.py"),
        job,
        bundle.folder,
        *rest,
    ]


def output(command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300).stdout


def test_200_kills_lose_no_saved_record_and_part_none_from_its_photo(writer, log):
    lines = output(writer("kills")).split()
    assert lines.count("torn") > 20
    _, *entries = map(log.entry, log.records())
    assert set(lines) - {"torn"} <= {entry.record.id for entry in entries}
    assert all(entry.photo == uuid.UUID(entry.record.id).bytes * 4000 for entry in entries)
    assert log.tables.run("PRAGMA integrity_check") == [("ok",)]
    assert len(log.walks()) == 1


def test_two_processes_write_at_once(writer, log):
    pair = [subprocess.Popen(writer("many"), stdout=subprocess.PIPE, text=True) for _ in range(2)]
    saved = [line for process in pair for line in process.communicate(timeout=120)[0].split()]
    assert (len(saved), log.count(), len(log.walks())) == (60, 61, 1)


def test_a_log_that_another_program_holds_is_named_and_usable_afterwards(add, log):
    with Logbook(wait_s=0.01) as impatient, closing(sqlite3.connect(log.path)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM records").fetchall()
        with pytest.raises(LogError, match="held by another program"):
            add(to=impatient)
        other.rollback()
        add(to=impatient)
    assert log.count() == 1


def test_a_long_read_does_not_hold_up_a_capture(add, log):
    add(), add()
    reading = log.records()
    next(reading)
    with Logbook(wait_s=0.01) as other:
        add(to=other)
    assert log.count() == 3


def test_a_log_with_no_room_refuses_a_whole_batch_and_recovers(add, log, entry, bundle):
    add()
    batch = [entry() for _ in range(30)]
    log.tables.run("PRAGMA max_page_count = 1")
    with pytest.raises(LogError, match="disk is full"):
        log.add(batch, bundle, "South")
    assert (log.count(), log.fields()) == (1, ["North"])
    log.tables.run("PRAGMA max_page_count = 100000")
    assert len(log.add(batch, bundle)) == 30


def test_a_full_disk_is_named_and_the_log_can_still_be_read(writer, tmp_path):
    mount = 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"'
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
    if (
        not shutil.which("unshare")
        or subprocess.run([*on_small_disk, "true"], capture_output=True).returncode
    ):
        pytest.skip("needs unshare, to mount a small disk of its own")
    result = json.loads(output([*on_small_disk, *writer("fill", tmp_path)]))
    assert "disk is full" in result["error"]
    assert result["kept"] == result["saved"] != []


def test_a_read_only_folder_is_named_and_can_still_be_read(writer, log):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(log.path, folder))
        copy.chmod(0o666)
        copy.parent.chmod(0o555)
        result = json.loads(output(writer("read_only", folder)))
        assert copy.read_bytes() == log.path.read_bytes()
    assert "check the permissions" in result["error"]
    assert (result["saved"], len(result["kept"])) == ([], 1)


def test_a_home_that_is_a_file_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LogError, match="cannot be made"):
        Logbook(tmp_path / "file")


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"junk" * 5000,
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole.replace(b"gps", b"\xff?!"),
    ],
    ids=["overwritten", "cut short", "garbled"],
)
def test_a_damaged_log_is_named_and_left_alone(add, log, run, tmp_path, damage):
    add()
    log.path.write_bytes(damaged := damage(log.path.read_bytes()))
    for command in (["list"], ["export", "--out", tmp_path / "a.zip"]):
        assert "is damaged" in run(*command, status=1).stderr
    assert log.path.read_bytes() == damaged
    assert not any(tmp_path.iterdir())


def test_another_programs_database_is_left_alone(tmp_path):
    path = tmp_path / "logbook.sqlite"
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE theirs (x)")
    before = path.read_bytes()
    with pytest.raises(LogError, match="not a cottonscout log"):
        Logbook(tmp_path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("cut", [False, True], ids=["a page wiped", "cut short"])
def test_rescue_saves_what_the_damage_spared(log, entry, bundle, run, tmp_path, cut):
    whole = {r.id: log.entry(r) for r in log.add([entry("spot", 5) for _ in range(60)], bundle, "North")}
    content, page = log.path.read_bytes(), 16384
    log.path.write_bytes(damaged := content[: -2 * page] + (b"" if cut else bytes(page) + content[-page:]))
    said = run("rescue", "--out", tmp_path / "rescued.zip").stdout
    assert log.path.read_bytes() == damaged

    log.path.rename(tmp_path / "aside")
    run("import", tmp_path / "rescued.zip")
    with Logbook() as fresh:
        rescued = list(map(fresh.entry, fresh.records()))
    assert 30 < len(rescued) < 60
    assert f"{60 - len(rescued)} unreadable" in said
    assert all(entry == whole[entry.record.id] for entry in rescued)
