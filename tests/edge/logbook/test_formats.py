"""format_1/ holds a log and its archive as that format wrote them. They are never made again."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cottonscout.logbook import Logbook
from cottonscout.logbook.entries import entry_mask, entry_photo

KEPT = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("kept", ["logbook.sqlite", "archive.zip"])
def test_format_1_opens_whole(run, home, holds, kept):
    if kept == "archive.zip":
        run("import", KEPT / kept)
    else:
        shutil.copy(KEPT / kept, home)
    for command, expected in json.loads((KEPT / "expected.json").read_text(encoding="utf-8")).items():
        assert holds([json.loads(line) for line in run(*command.split()).stdout.splitlines()], expected)
    with Logbook() as log:
        entries = list(map(log.entry, log.records(deleted=None)))
    assert [(entry_photo(e).shape, entry_mask(e).shape) for e in entries] == [((72, 96, 3), (72, 96))] * 7


def test_a_newer_log_is_refused_and_untouched(run, home, tmp_path):
    path = Path(shutil.copy(KEPT / "logbook.sqlite", home))
    with closing(sqlite3.connect(path)) as link:
        link.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    for command in (["list"], ["import", KEPT / "archive.zip"], ["rescue", "--out", tmp_path / "r.zip"]):
        assert "has format 99" in run(*command, status=1).stderr
    assert (path.read_bytes(), list(home.iterdir())) == (before, [path])
