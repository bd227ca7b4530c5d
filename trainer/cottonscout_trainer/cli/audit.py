"""`cottonscout audit`."""

import json
from pathlib import Path

import click

from cottonscout.cli.options import json_option
from cottonscout_trainer.cli.shared import EXISTING, host_work, report_option, source_option


@click.command()
@click.argument("data", nargs=-1, required=True, type=EXISTING)
@source_option
@report_option
@json_option
def audit(data: tuple[Path, ...], sources: tuple[str, ...], report: Path | None, as_json: bool) -> None:
    """Check labelled photos for copies, leaks and other faults.

    DATA is a folder with one subfolder a class, or a CSV with the columns path and label.
    --report shows the copies as contact sheets.
    """
    with host_work("audit"):
        from cottonscout_trainer.audit.findings import audit_dataset
        from cottonscout_trainer.data.reading import read_dataset
        from cottonscout_trainer.evaluation.tables import counts_table

        found = audit_dataset(read_dataset(*data, sources=sources))
        if report:
            from cottonscout_trainer.report.pages import write_audit_page

            write_audit_page(report, found)
        for warning in found.warnings():
            click.echo(f"Warning: {warning}")
        if found.copies and not (report or as_json):
            click.echo("To see the copies, add --report audit.html")
    if as_json:
        click.echo(json.dumps(found.to_dict()))
    else:
        click.echo(counts_table(found.dataset).text())
        click.echo(f"\n{len(found.dataset.samples)} photos, which are {found.pictures} different pictures.")
        if any(sample.split in ("val", "test") for sample in found.dataset.samples):
            click.echo(f"{found.leaked_share:.1%} of the val and test photos have a copy in train.")
    if found.unreadable:
        raise SystemExit(1)
