"""`cottonscout convert`."""

from pathlib import Path

import click

from cottonscout.cli.options import json_option
from cottonscout_trainer.cli.shared import EXISTING, host_work


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--to", "target", required=True, type=click.Choice(["tflite", "coreml"]), help="The format to add."
)
@click.option(
    "--precision",
    type=click.Choice(["int8", "dynamic", "float16", "float32"]),
    help="The one that devices run, or the next safer one if it fails. Core ML has int8 and float16. "
    "[default: as now; float16 for Core ML]",
)
@click.option(
    "--data",
    type=EXISTING,
    metavar="DATA",
    help="Labelled photos to calibrate and score on. [default: those that DIR was trained on]",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write a copy of the bundle here. [default: DIR itself; ./NAME-FORMAT for the shipped bundle]",
)
@json_option
def convert(
    folder: Path | None,
    target: str,
    precision: str | None,
    data: Path | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Add TFLite or Core ML files to a bundle.

    With no DIR, they go into a copy of the shipped one. Each precision is converted and scored against the
    float model. A file that keeps less than 99% of its accuracy is not written.
    """
    if target == "coreml" and precision in ("dynamic", "float32"):
        raise click.BadParameter("Core ML packages are int8 or float16", param_hint="--precision")
    with host_work("convert"):
        import msgspec

        from cottonscout_trainer.cli.conversion_table import conversion_table
        from cottonscout_trainer.conversion import convert_bundle

        bundle, trials = convert_bundle(folder, target, precision, data, out)
    if as_json:
        click.echo(msgspec.json.encode({"bundle": str(bundle.folder), "results": trials}))
    else:
        click.echo(conversion_table(bundle, target, trials))
