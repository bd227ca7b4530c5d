"""`cottonscout evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cottonscout.cli.options import json_option, model_option, tier_option
from cottonscout_trainer.cli.shared import (
    EXISTING,
    host_work,
    masks_option,
    negatives_option,
    report_option,
    source_option,
)

if TYPE_CHECKING:
    from cottonscout.manifest import TierName


@click.command()
@click.argument("data", type=EXISTING)
@model_option
@tier_option
@click.option(
    "--split", metavar="NAME", help="train, val, test or all. [default: val; without one, test; or all]"
)
@source_option
@masks_option
@negatives_option
@report_option
@json_option
def evaluate(
    data: Path,
    model: Path | None,
    tier: "TierName | None",
    split: str | None,
    sources: tuple[str, ...],
    masks: Path | None,
    negatives: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Score a bundle on labelled photos, as a device runs it.

    DATA is a folder with one subfolder a class, or a CSV with the columns path and label.
    """
    with host_work("evaluate"):
        from cottonscout.bundle import Bundle
        from cottonscout_trainer.data.labels import split_name
        from cottonscout_trainer.data.reading import read_for_classes, read_masks, read_negatives
        from cottonscout_trainer.evaluation.evaluate import evaluate_split
        from cottonscout_trainer.evaluation.tables import evaluation_tables

        if report:
            from cottonscout_trainer.report.pages import write_report
        if split and split != "all" and not split_name(split):
            raise click.BadParameter("use train, val, test or all", param_hint="--split")
        bundle = Bundle.open(model)
        evaluation = evaluate_split(
            bundle,
            read_for_classes(data, bundle.manifest.classes, sources),
            split and (split_name(split) or "all"),
            tier,
            read_masks(masks) if masks else (),
            read_negatives(negatives) if negatives else (),
        )
        if report:
            write_report(report, bundle, [evaluation])
        for error in evaluation.errors:
            click.echo(f"Not scored: {error}")
    if as_json:
        click.echo(json.dumps({"model": bundle.id, **evaluation.to_dict()}))
    else:
        click.echo(f"{bundle.id}, the {evaluation.tier} tier, {evaluation.split}")
        for table in evaluation_tables(evaluation):
            click.echo(f"\n{table.text()}")
    if evaluation.errors:
        raise SystemExit(1)
