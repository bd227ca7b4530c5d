"""`cottonscout train`."""

from pathlib import Path

import click

from cottonscout_trainer.cli.shared import (
    EXISTING,
    EXISTING_FILE,
    host_work,
    masks_option,
    negatives_option,
    source_option,
)
from cottonscout_trainer.recipes import RECIPES


@click.command()
@click.argument("data", nargs=-1, required=True, type=EXISTING)
@click.option(
    "--recipe", type=click.Choice(list(RECIPES)), default="field", show_default=True, help="The method."
)
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The bundle to make."
)
@click.option("--quick", is_flag=True, help="Smaller settings: minutes for 200 photos.")
@click.option("--settings", type=EXISTING_FILE, metavar="TOML", help="Changes to the recipe's settings.")
@click.option(
    "--classes",
    type=EXISTING_FILE,
    metavar="TOML",
    help="Guide text by class. [default: DATA's classes.toml]",
)
@source_option
@masks_option
@negatives_option
@click.option("--keep-split", is_flag=True, help="Keep a split that leaks, and mark its figures as leaky.")
@click.option("--test", is_flag=True, help="Also score the test split: for a final figure, never to choose.")
@click.option("--folds", type=click.IntRange(2, 100), metavar="K", help="Also run grouped K-fold.")
@click.option("--leave-source-out", is_flag=True, help="Also fit without each source, and score on it.")
@click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, metavar="N", help="For the split and the fit."
)
@click.option("--overwrite", is_flag=True, help="Replace the model that DIR holds.")
def train(
    data: tuple[Path, ...],
    recipe: str,
    out: Path,
    quick: bool,
    settings: Path | None,
    classes: Path | None,
    sources: tuple[str, ...],
    masks: Path | None,
    negatives: Path | None,
    keep_split: bool,
    test: bool,
    folds: int | None,
    leave_source_out: bool,
    seed: int,
    overwrite: bool,
) -> None:
    """Make a model bundle and its report from labelled photos.

    DATA is a folder with one subfolder a class, or a CSV with the columns path and label; several
    are joined. After an interruption, the same command resumes.
    """
    with host_work("train"):
        from cottonscout_trainer.data.reading import read_dataset, read_masks, read_negatives
        from cottonscout_trainer.evaluation.tables import evaluation_tables
        from cottonscout_trainer.pipeline.plan import make_plan, require_classes_in_train
        from cottonscout_trainer.pipeline.run import Run, complete
        from cottonscout_trainer.pipeline.run_folder import require_ours
        from cottonscout_trainer.pipeline.stages import recipe_settings

        require_ours(out, data)
        dataset = read_dataset(*data, sources=sources, class_file=classes)
        require_classes_in_train(dataset)
        others = read_masks(masks) if masks else (), read_negatives(negatives) if negatives else ()
        chosen = recipe_settings(recipe, quick, settings)
        run = Run(
            make_plan(dataset, *others, seed=seed, keep_split=keep_split, with_test=test), recipe, chosen, out
        )
        try:
            evaluations = complete(
                run, test=test, folds=folds, by_source=leave_source_out, overwrite=overwrite
            )
        except KeyboardInterrupt:
            click.echo("\nInterrupted. The same command resumes from the checkpoints.")
            raise SystemExit(130) from None
    for evaluation in evaluations:
        click.echo(
            f"The {evaluation.tier} tier, {evaluation.split}\n{evaluation_tables(evaluation)[0].text()}\n"
        )
    click.echo(f"Bundle: {out}\nReport: {out / 'report.html'}")
