"""`cottonscout doctor`."""

from pathlib import Path

import click

from cottonscout.cli.options import json_option, model_option

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@model_option
@click.option("--camera", metavar="CAMERA", help="The camera to try, as for `scout`. [default: the setting]")
@json_option
@click.pass_context
def doctor(context: click.Context, model: Path | None, camera: str | None, as_json: bool) -> None:
    """Check that this device is ready for the field.

    It checks the model, camera, disk, log, clock and GPS, and gives the remedy for each fault.
    It exits with status 1 if there is a fault. With only warnings, the app works.
    """
    import dataclasses
    import json

    from cottonscout.doctor import examine
    from cottonscout.text import one_line

    faulty = False
    for finding in examine(model, camera):
        faulty |= finding.status == "fault"
        if as_json:
            click.echo(json.dumps(dataclasses.asdict(finding)))
            continue
        status = click.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
        click.echo(f"{status} {finding.check:<9}{one_line(finding.detail)}")
        if finding.remedy:
            click.echo(f"{'':<18}{one_line(finding.remedy)}")
    context.exit(int(faulty))
