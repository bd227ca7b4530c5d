"""`cottonscout demo`."""

import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cottonscout.cli.options import model_option

if TYPE_CHECKING:
    from cottonscout.bundle import Bundle

_DRAWN = "These leaves are drawn, not photographed, and say nothing about accuracy. Your log is not touched."


@click.command()
@model_option
def demo(model: Path | None) -> None:
    """Try the app on drawn leaves, with no camera. Without a terminal, print their diagnoses."""
    from cottonscout.bundle import Bundle
    from cottonscout.tui.terminal import has_terminal

    (_show if has_terminal() else _print)(Bundle.open(model))


def _show(bundle: "Bundle") -> None:
    from cottonscout.camera import Feed
    from cottonscout.logbook import Logbook
    from cottonscout.scouting.demonstration import DrawnCamera
    from cottonscout.scouting.governor import Budgets, Governor
    from cottonscout.scouting.session import Session
    from cottonscout.scouting.tiers import load_tiers, time_tiers
    from cottonscout.settings import load_settings
    from cottonscout.tui.terminal import run_app

    click.echo(_DRAWN, err=True)
    settings, tiers = load_settings(), load_tiers(bundle)
    governor = Governor(Budgets(settings.frame_budget_ms, settings.capture_budget_ms), time_tiers(tiers))
    with tempfile.TemporaryDirectory(prefix="cottonscout-demo-") as folder, Logbook(folder) as log:
        run_app(Session(tiers, governor, log, settings), partial(Feed, DrawnCamera), "Demo field", demo=True)


def _print(bundle: "Bundle") -> None:
    from cottonscout.engine import Diagnoser
    from cottonscout.logbook.wording import percent, sureness
    from cottonscout.masks import severity_percent
    from cottonscout.scouting.demonstration import LEAVES, demo_leaf
    from cottonscout.scouting.reading import read_out

    diagnoser = Diagnoser(bundle)
    click.echo(f"{_DRAWN}\n")
    row = "{:<9}{:>13}  {:<24}{:<28}{:>8}{:>9}".format
    click.echo(row("Drawn as", "Drawn lesions", "Verdict", "Likeliest", "Severity", "Time"))
    for leaf in map(demo_leaf, range(LEAVES)):
        diagnosis = diagnoser.diagnose(leaf.photo)
        likeliest = bundle.manifest.class_info(diagnosis.likeliest).display_name
        click.echo(
            row(
                leaf.look,
                percent(severity_percent(leaf.mask)),
                read_out(diagnosis, bundle.manifest).title,
                f"{likeliest} {sureness(diagnosis.confidence)}",
                percent(diagnosis.severity_percent),
                f"{diagnosis.latency_ms:.0f} ms",
            )
        )
