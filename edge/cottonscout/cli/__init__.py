"""The command line. A command's module imports what is heavy only when the command runs."""

import os
from importlib import import_module
from typing import Any

import click

from cottonscout.errors import CottonscoutError

# Each module holds a click command under the command's own name.
COMMANDS = {
    "scout": "cottonscout.cli.scout",
    "demo": "cottonscout.cli.demo",
    "diagnose": "cottonscout.cli.diagnose",
    "log": "cottonscout.cli.log",
    "bench": "cottonscout.cli.bench",
    "doctor": "cottonscout.cli.doctor",
    "audit": "cottonscout_trainer.cli.audit",
    "train": "cottonscout_trainer.cli.train",
    "convert": "cottonscout_trainer.cli.convert",
    "evaluate": "cottonscout_trainer.cli.evaluate",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(COMMANDS[cmd_name]), cmd_name) if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version")):
            args = ["scout", *args]
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and os.access(args[0], os.F_OK):
            ctx.fail(f"{args[0]!r} is no command. For photos, use `diagnose`; for a video, `scout --camera`.")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CottonscoutError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cottonscout", prog_name="cottonscout")
def main() -> None:
    """Diagnose cotton leaves in the field, offline. With no command, runs `scout`."""
