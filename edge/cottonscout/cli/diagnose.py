"""`cottonscout diagnose`."""

import gc
import json
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cottonscout.cli.options import json_option, model_option, threads_option, tier_option
from cottonscout.text import one_line

if TYPE_CHECKING:
    from cottonscout.batch import Outcome
    from cottonscout.manifest import TierName

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path)
)
@json_option
@tier_option
@click.option("--masks", type=_FOLDER, metavar="DIR", help="Write each photo's leaf and lesion mask here.")
@click.option("--explain", type=_FOLDER, metavar="DIR", help="Write each photo's LIME overlay here.")
@click.option("--field", metavar="NAME", help="Log the leaves as samples of this field.")
@click.option("--no-log", is_flag=True, help="Keep the results out of the log.")
@model_option
@threads_option
def diagnose(
    paths: tuple[Path, ...],
    as_json: bool,
    tier: "TierName | None",
    masks: Path | None,
    explain: Path | None,
    field: str | None,
    no_log: bool,
    model: Path | None,
    threads: int | None,
) -> None:
    """Diagnose photos and folders of photos, and log the results."""
    if field is not None and no_log:
        raise click.UsageError("--field says where to log the results, so it cannot go with --no-log")
    if field is not None and not field.strip():
        raise click.BadParameter("a field's name cannot be empty", param_hint="--field")

    with _quick_imports():
        from cottonscout.batch import Batch
        from cottonscout.bundle import Bundle
        from cottonscout.cli.results_table import ResultsTable
        from cottonscout.logbook import Logbook
        from cottonscout.settings import load_settings

    warnings.filterwarnings("ignore", module="PIL")  # Odd metadata is nothing that a user can mend.
    bundle = Bundle.open(model)
    batch = Batch(paths, bundle, tier, threads, masks, explain)
    table = ResultsTable(bundle.manifest, field)
    scout = "" if no_log else load_settings().scout
    with (
        nullcontext() if no_log else Logbook() as log,
        closing(batch.run(log, field, scout)) as groups,
    ):
        for outcome in _with_progress(groups, len(batch.photos), slow=explain is not None):
            row = table.add(outcome)
            if outcome.error:
                click.echo(f"Error: {one_line(outcome.error)}", err=True)
            if as_json or row:
                click.echo(json.dumps(outcome.to_dict()) if as_json else row)
    if not as_json and (guide := table.guide()):
        click.echo(guide)
    for remark in table.remarks():
        click.echo(remark, err=True)
    sys.exit(1 if table.failed else 0)


@contextmanager
def _quick_imports() -> Iterator[None]:
    """Imports are most of the time that one photo takes."""
    # numpy and OpenCV each start a pool of threads for linear algebra, which nothing here needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Modules are never garbage, so the collector need not search them now, later or at exit.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _with_progress(groups: "Iterable[list[Outcome]]", total: int, slow: bool) -> "Iterator[Outcome]":
    if not sys.stderr.isatty() or (total == 1 and not slow):
        for group in groups:
            yield from group
        return
    from tqdm import tqdm

    with tqdm(total=total, unit="photo", leave=False) as bar:
        for group in groups:
            bar.update(len(group))
            bar.clear()
            yield from group
            bar.refresh()
