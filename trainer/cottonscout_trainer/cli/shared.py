"""What the host commands have in common."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import click

from cottonscout.errors import CottonscoutError, MissingExtraError

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

source_option = click.option(
    "--source", "sources", multiple=True, metavar="NAME", help="Keep only this source. May be repeated."
)
masks_option = click.option(
    "--masks", type=EXISTING, metavar="CSV", help="Leaves of other crops with masks: path, mask, marks."
)
negatives_option = click.option(
    "--negatives", type=EXISTING, metavar="CSV|DIR", help="Photos of anything but the crop."
)


def _html_file(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the name must end in .html")
    return path


report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_html_file,
    metavar="FILE.html",
    help="Also write a page with pictures.",
)


@contextmanager
def host_work(command: str) -> Iterator[None]:
    """Messages go to standard error, as does whatever libraries print, and failures become plain words."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    logger, handler = logging.getLogger("cottonscout_trainer"), logging.StreamHandler(sys.stderr)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        with redirect_stdout(sys.stderr):
            yield
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("cottonscout"):
            raise
        raise MissingExtraError(command, "train") from error
    except OSError as error:
        raise CottonscoutError(f"{error.filename or command}: {error.strerror or error}") from error
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
