import json
from pathlib import Path

import pytest

from cottonscout.cli.log import log as commands

MANUAL = Path(__file__).parents[3] / "docs" / "logbook.md"


def listed(run, *options):
    return [json.loads(line) for line in run("list", "--json", *options).stdout.splitlines()]


@pytest.mark.parametrize("name", commands.commands)
def test_every_command_has_help_and_is_in_the_manual(name):
    assert commands.commands[name].help
    assert f"cottonscout log {name}" in MANUAL.read_text(encoding="utf-8")


def test_an_empty_log_says_so(run, tmp_path):
    for command in ("list", "summary", "walks"):
        result = run(command)
        assert (result.stdout, result.stderr[:3]) == ("", "No ")
    run("export", "--out", tmp_path / "a.html")
    assert "no records yet" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_editing_a_record(add, run, tmp_path):
    short = add("wilt").short_id
    assert "weak evidence" in run("list").stdout
    assert "confirmed" in run("correct", short, "--confirm").stdout
    run("correct", short, "Spot"), run("note", short, "wet"), run("mark", short, "--as", "spot-check")
    run("move", short, "--to", "South"), run("rename", "south", "East")
    expected = {"label": "wilt", "condition": "spot", "note": "wet", "kind": "spot_check", "field": "East"}
    assert expected.items() <= json.loads(run("show", short, "--json").stdout).items()
    assert "Spot, corrected by a person" in run("show", short, "--photo", tmp_path / "a.jpg").stdout
    assert (tmp_path / "a.jpg").read_bytes().startswith(b"\xff\xd8")

    run("correct", short, "--undo"), run("delete", short)
    assert (listed(run), len(listed(run, "--deleted"))) == ([], 1)
    run("restore", short)
    assert listed(run)[0]["condition"] == "wilt"


def test_choosing_by_field_walk_and_number(add, run):
    first, second, third = add(), add("spot", 30, hours=48), add(field="South", hours=96)
    for options, record in ((["--walk", first.walk[:8]], first), (["--field", "north", "--last", 1], second)):
        assert [row["id"] for row in listed(run, *options)] == [record.id]
    run("move", "--from-walk", third.walk, "--to-walk", second.walk)
    assert [line.split()[4] for line in run("walks").stdout.splitlines()[1:]] == ["1", "2"]
    assert "1 of 2 leaves sampled affected: 50%" in run("summary", "--walk", second.walk).stdout


def test_the_summary_uses_the_users_grades(add, run, home):
    add("spot", 30)
    (home / "settings.toml").write_text("grades = [50]")
    [field] = map(json.loads, run("summary", "--json").stdout.splitlines())
    assert field["walks"][0]["conditions"][0]["disease_index"] == 50


def test_typed_text_cannot_drive_the_terminal(add, run):
    record = add(field="[red]<b>=1+1")
    run("note", record.id, "a\x1b[2J\x9b\nb")
    for command in (["list"], ["show", record.id], ["summary"], ["walks"]):
        text = run(*command).stdout
        assert "[red]<b>=1+1" in text
        assert not {"\x1b", "\x9b"} & set(text)


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("list --field Nroth", 1, "Its fields: 'North'"),
        ("summary --walk zz", 1, "does not name one walk"),
        ("show zz", 1, "no record"),
        ("correct ID", 2, "Give one of"),
        ("correct ID --confirm", 1, "named no class"),
        ("move ID", 2, "--to"),
        ("export --out a.xlsx", 2, "Give --format"),
        ("import absent.zip", 1, "No such file"),
    ],
)
def test_a_wrong_call_says_what_to_do(add, run, command, status, message):
    assert message in run(*command.replace("ID", add("unsure").id).split(), status=status).stderr
