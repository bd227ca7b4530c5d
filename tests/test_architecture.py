"""The rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from cottonscout.cli import main

ROOT = Path(__file__).parents[1]
TRAINING = {"tensorflow", "keras", "cottonscout_trainer", "cottonscout_converters"}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def offenders(files, forbidden):
    assert files
    found = ((file, name) for file in files for name in imports(file))
    return [
        (file.name, name) for file, name in found if f"{name}.".startswith(tuple(f"{f}." for f in forbidden))
    ]


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [("models", TRAINING | {"cottonscout"}), ("edge", TRAINING), ("converters", {"cottonscout_trainer"})],
)
def test_imports_run_one_way(folder, forbidden):
    assert offenders(list((ROOT / folder).rglob("*.py")), forbidden) == []


def test_the_library_knows_neither_shell():
    package = ROOT / "edge" / "cottonscout"
    shells = {"cli", "tui", "__main__.py"}
    library = [file for file in package.rglob("*.py") if file.relative_to(package).parts[0] not in shells]
    assert offenders(library, {"click", "textual", "cottonscout.cli", "cottonscout.tui"}) == []


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(result.stdout.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    loaded = modules_after("from cottonscout.cli import main\nmain(['--help'], standalone_mode=False)")
    assert not loaded & {"numpy", "cv2", "PIL", "textual", "tensorflow", "keras", "ai_edge_litert"}


def test_diagnosing_imports_no_trainer():
    loaded = modules_after(
        "from cottonscout import Diagnoser, drawn\nDiagnoser().diagnose(drawn.draw_leaf(0).photo)"
    )
    assert not loaded & TRAINING


def commands(group, prefix):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield f"{prefix} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")


def test_every_command_has_help_and_is_in_the_docs():
    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    for name, command in commands(main, "cottonscout"):
        assert command.help, name
        assert name in docs
        assert all(option.help for option in command.params if isinstance(option, click.Option)), name


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "models").rglob("*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
