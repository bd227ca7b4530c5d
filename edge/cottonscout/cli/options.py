"""Options that several commands share."""

from pathlib import Path

import click

model_option = click.option(
    "--model",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A bundle made by `train`. [default: the shipped one]",
)
tier_option = click.option(
    "--tier", type=click.Choice(["fast", "careful"]), help="The tier to run. [default: the bundle's best]"
)
threads_option = click.option(
    "--threads", type=click.IntRange(1, 256), metavar="N", help="Cores to use. [default: all, up to 4]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
