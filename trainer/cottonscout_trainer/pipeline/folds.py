"""Cross-validation: a whole fit for each fold, converted, calibrated and scored through the engine."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from cottonscout.diagnosis import Verdict
from cottonscout.drafts import replacing
from cottonscout.manifest import TierName
from cottonscout_trainer.data.errors import DataError
from cottonscout_trainer.data.samples import Dataset
from cottonscout_trainer.data.splitting import Fold, grouped_folds, source_folds
from cottonscout_trainer.evaluation.evaluate import Evaluation, evaluate_outcomes
from cottonscout_trainer.evaluation.outcomes import Outcome, Scorer
from cottonscout_trainer.pipeline.plan import Plan
from cottonscout_trainer.pipeline.stages import calibrated, fit, package

log = logging.getLogger(__name__)

# By tier, for each held photo: probability by class, verdict and lesion percent.
_Answers = dict[TierName, list[tuple[dict[str, float], Verdict, float | None]]]


def plan_folds(plan: Plan, count: int | None, by_source: bool) -> dict[str, list[Fold]]:
    """Each kind of cross-validation by its name. Test photos and their copies take no part."""
    tested = {sample.group for sample in plan.dataset.split("test").samples}
    pool = plan.dataset.only(sample for sample in plan.dataset.samples if sample.group not in tested)
    kinds = {f"grouped {count}-fold": grouped_folds(pool, count, plan.seed)} if count else {}
    if by_source:
        kinds["source left out"] = source_folds(pool, plan.seed)
    for kind, folds in kinds.items():
        for fold in folds:
            if len(_taught(fold.train, fold.train).classes) < 2 or not _taught(fold.val, fold.train).samples:
                raise DataError(f"{kind}: without {fold.name}, too few photos of two classes are left to fit")
    return kinds


def cross_validate(
    kind: str, folds: Sequence[Fold], plan: Plan, recipe: str, settings: msgspec.Struct, work: Path
) -> list[Evaluation]:
    """The held photos of all folds together, for each tier."""
    outcomes: dict[TierName, list[Outcome]] = {}
    names = plan.dataset.class_names
    for number, fold in enumerate(folds, 1):
        log.info("Cross-validation, %s: %s (%d of %d)", kind, fold.name, number, len(folds))
        for tier, rows in _answers(
            fold, plan, recipe, settings, work / kind.replace(" ", "-") / str(number)
        ).items():
            for sample, (probabilities, verdict, lesions) in zip(fold.held.samples, rows, strict=True):
                row = [probabilities.get(name, 0.0) for name in names]
                outcome = Outcome(
                    sample, row, verdict, lesions, None, bool(sample.allowed & probabilities.keys())
                )
                outcomes.setdefault(tier, []).append(outcome)
    return [evaluate_outcomes(plan.dataset, held, tier, kind) for tier, held in outcomes.items()]


def _answers(fold: Fold, plan: Plan, recipe: str, settings: msgspec.Struct, work: Path) -> _Answers:
    done = work.with_suffix(".json")
    if not done.is_file():
        train, val = _taught(fold.train, fold.train), _taught(fold.val, fold.train)
        job = replace(plan.job(work / "fit"), train=train, val=val, held_out=True)
        bundle = calibrated(
            package(recipe, fit(recipe, job, settings), job, work / "bundle", fold.name)[0], job
        )
        answers: _Answers = {}
        for tier in bundle.manifest.tiers:
            scorer = Scorer(bundle, tier)
            answers[tier] = [
                (
                    dict(zip(train.class_names, one.probabilities, strict=True)),
                    one.verdict,
                    one.lesion_percent,
                )
                for one in scorer.outcomes(fold.held.samples)
            ]
            if scorer.errors:
                raise DataError(scorer.errors[0])
        with replacing(done) as draft:
            draft.write_bytes(msgspec.json.encode(answers))
        shutil.rmtree(work)
    return msgspec.json.decode(done.read_bytes(), type=_Answers)


def _taught(dataset: Dataset, train: Dataset) -> Dataset:
    """The dataset without the classes that `train` lacks, as it does when their only source is held out."""
    absent = frozenset(train.absent_from_train())
    samples = (replace(s, allowed=s.allowed - absent) for s in dataset.samples if s.allowed - absent)
    return replace(dataset.only(samples), classes=tuple(c for c in dataset.classes if c.name not in absent))
