"""`cottonscout bench`."""

import platform
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cottonscout.cli.options import json_option, model_option

if TYPE_CHECKING:
    from cottonscout.manifest import TierName

_FILE = click.Path(dir_okay=False, path_type=Path)


def _new_file(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Refuse at once what could not be saved after minutes of work."""
    if path and path.exists():
        raise click.BadParameter(f"{path} exists: choose another name")
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}")
    return path


@click.group(invoke_without_command=True)
@json_option
@click.option("--out", type=_FILE, callback=_new_file, metavar="FILE", help="Save the run as JSON.")
@click.option("--name", help="What comparisons call this run. [default: the file's or the host's name]")
@click.option("--tier", type=click.Choice(["fast", "careful"]), help="Time only this tier.")
@click.option(
    "--threads",
    type=click.IntRange(1, 256),
    multiple=True,
    metavar="N",
    help="A thread count to time; may be repeated. [default: 1, 2 and 4, up to the cores]",
)
@click.option(
    "--seconds",
    type=click.FloatRange(0.01, 3600),
    default=2,
    show_default=True,
    metavar="S",
    help="How long to time each configuration.",
)
@click.option(
    "--sustained",
    type=click.FloatRange(0.01, 600),
    metavar="MINUTES",
    help="Run the best tier flat out for this long, to see what heat does to it.",
)
@model_option
@click.pass_context
def bench(
    context: click.Context,
    as_json: bool,
    out: Path | None,
    name: str | None,
    tier: "TierName | None",
    threads: tuple[int, ...],
    seconds: float,
    sustained: float | None,
    model: Path | None,
) -> None:
    """Time each tier, backend and thread count on this device."""
    if context.invoked_subcommand:
        return
    from cottonscout.bench.device import describe_device
    from cottonscout.bench.report import Report
    from cottonscout.bench.tables import report_text
    from cottonscout.bench.trial import plan_trials, run_trials
    from cottonscout.bundle import Bundle
    from cottonscout.settings import load_settings
    from cottonscout.text import storable

    bundle, settings = Bundle.open(model), load_settings()
    budgets = {"frame": float(settings.frame_budget_ms), "capture": float(settings.capture_budget_ms)}
    trials = plan_trials(bundle, tier, threads, sustained is not None)
    results, faults = run_trials(bundle, trials, 60 * sustained if sustained else seconds, budgets)
    for fault in faults:
        click.echo(fault, err=True)
    if results:
        name = storable(name or (out.stem if out else platform.node()))
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        report = Report(name, time, describe_device(), bundle.id, budgets, tuple(results))
        click.echo(report.to_json().rstrip() if as_json else report_text(report, sustained is not None))
        if out:
            _save(out, report.to_json())
    sys.exit(1 if faults else 0)


@bench.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=_FILE)
@click.option(
    "--chart", type=_FILE, callback=_new_file, metavar="FILE.svg", help="Also draw them as a chart."
)
def compare(runs: tuple[Path, ...], chart: Path | None) -> None:
    """Set saved runs side by side."""
    if chart and chart.suffix.lower() != ".svg":
        raise click.BadParameter(
            "the chart is an SVG file, so its name must end in .svg", param_hint="--chart"
        )
    from cottonscout.bench.chart import comparison_svg
    from cottonscout.bench.report import load_report
    from cottonscout.bench.tables import comparison_text

    reports = [load_report(run) for run in runs]
    click.echo(comparison_text(reports))
    if chart:
        _save(chart, comparison_svg(reports))


def _save(path: Path, content: bytes) -> None:
    try:
        with path.open("xb") as stream:
            stream.write(content)
    except OSError as error:
        raise click.ClickException(f"{path} cannot be written: {error.strerror}") from error
    click.echo(f"Saved {click.format_filename(path)}", err=True)
