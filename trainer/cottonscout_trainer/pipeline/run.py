"""A whole training run, from a plan to a bundle with its report."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from cottonscout.bundle import MANIFEST_NAME, Bundle
from cottonscout_trainer.data.samples import Split
from cottonscout_trainer.evaluation.evaluate import Evaluation, evaluate_bundle
from cottonscout_trainer.models import save_model
from cottonscout_trainer.pipeline import run_folder, stages
from cottonscout_trainer.pipeline.folds import cross_validate, plan_folds
from cottonscout_trainer.pipeline.plan import Plan
from cottonscout_trainer.pipeline.run_folder import OutError, Record
from cottonscout_trainer.report.pages import Training, write_report

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    plan: Plan
    recipe: str
    settings: msgspec.Struct
    out: Path

    @property
    def key(self) -> str:
        return run_folder.run_key(self.plan, self.recipe, self.settings)

    @property
    def work(self) -> Path:
        return self.out / run_folder.WORK_NAME / self.key


def complete(
    run: Run,
    *,
    test: bool = False,
    folds: int | None = None,
    by_source: bool = False,
    overwrite: bool = False,
) -> list[Evaluation]:
    """Do whatever of the run is not done yet, score it and write the report."""
    kinds = plan_folds(run.plan, folds, by_source)
    lock = run_folder.claim(run.out)
    try:
        if not overwrite and run_folder.finished_record(run.out, run.key):
            log.info("%s already holds this model", run.out)
        elif not overwrite and (run.out / MANIFEST_NAME).exists():
            raise OutError(
                f"{run.out} holds a model from other data or settings: name another folder, "
                "or give --overwrite to replace it"
            )
        else:
            build(run)
        evaluations = score(run, ("val", "test") if test else ("val",))
        for kind, held in kinds.items():
            # The fits take hours, and the bundle's own report need not wait for them.
            report(run, evaluations)
            evaluations += cross_validate(kind, held, run.plan, run.recipe, run.settings, run.work)
        report(run, evaluations)
        return evaluations
    finally:
        lock.release()


def build(run: Run) -> Bundle:
    """Fit, or resume from the checkpoints; then save, convert, calibrate, and move the bundle into place."""
    job = run.plan.job(run.work / "fit")
    sizes = len(job.train.samples), len(job.val.samples), len(job.train.classes)
    action = "Resuming" if any(job.work.iterdir()) else "Fitting"
    log.info("%s %s on %d train and %d val photos of %d classes", action, run.recipe, *sizes)
    trained = stages.fit(run.recipe, job, run.settings)
    staged = run.work / "bundle"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    for tier, part in trained.tiers.items():
        save_model(run.recipe, part.model, staged, tier)
    bundle, conversions = stages.package(run.recipe, trained, job, staged, run.out.resolve().name)
    bundle = stages.calibrated(Bundle(staged, replace(bundle.manifest, leaky=run.plan.leaky)), job)
    return run_folder.publish(
        bundle, run.out, run.plan, Record(run.key, trained.curves, trained.sections, conversions)
    )


def score(run: Run, splits: tuple[Split, ...]) -> list[Evaluation]:
    """Score each tier, and note the figures in the manifest, along with any edits to classes.toml."""
    plan, bundle = run.plan, Bundle.open(run.out)
    evaluations, tiers = [], dict(bundle.manifest.tiers)
    for split in splits:
        masks, negatives = ([s for s in kind if s.split == split] for kind in (plan.masks, plan.negatives))
        for name, tier in tiers.items():
            log.info("Scoring the %s tier on %s", name, split)
            evaluation = evaluate_bundle(
                bundle,
                plan.dataset.split(split),
                name,
                split=split,
                masks=masks,
                negatives=negatives,
                leaky=plan.leaky,
            )
            figures = {f"{split}_{key}": round(of.value or 0, 4) for key, of in evaluation.headline().items()}
            tiers[name] = replace(tier, measured=tier.measured | figures)
            evaluations.append(evaluation)
    manifest = replace(bundle.manifest, tiers=tiers, classes=plan.dataset.classes, crop=plan.dataset.crop)
    Bundle(run.out, manifest).save()
    return evaluations


def report(run: Run, evaluations: list[Evaluation]) -> None:
    record = run_folder.finished_record(run.out, run.key)
    if record is None:
        raise OutError(f"{run.out} does not hold this run's model")
    training = Training(run.plan, msgspec.to_builtins(run.settings), record)
    write_report(run.out / "report.html", Bundle.open(run.out), evaluations, training)
