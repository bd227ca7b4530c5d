"""The vit-resnet-pso paper: a transformer's mask, a ResNet on photo and mask, and heads from a swarm."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, get_args

import keras
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from cottonscout_trainer.augment import Augmentation
from cottonscout_trainer.checkpoint import Curves
from cottonscout_trainer.ensemble import Vote, ensemble
from cottonscout_trainer.features import FeatureCache
from cottonscout_trainer.head_graph import Activation
from cottonscout_trainer.heads import Head, HeadSettings, Rows, train_heads
from cottonscout_trainer.recipes import Job, Section, Trained, TrainedTier
from cottonscout_trainer.search import Range, SearchResult, SearchSettings
from cottonscout_trainer.tuning import check_space, search_section, tune_heads, with_values
from cottonscout_trainer.two_stage.classifier import (
    ClassifierSettings,
    Segmented,
    build_classifier,
    feature_rows,
    tune_classifier,
    view_in_graph,
)
from cottonscout_trainer.two_stage.epochs import Schedule
from cottonscout_trainer.two_stage.lessons import GENERATED, MODEL_LABELLED, Lesson, gather_lessons
from cottonscout_trainer.two_stage.segmenter import SegmenterSettings, train_segmenter


class Ranges(Struct, frozen=True, forbid_unknown_fields=True):
    """What a particle's position sets."""

    learning_rate: Range = Range(0.0001, 0.01, "log")
    weight_decay: Range = Range(0.001, 1.0, "log")
    dropout: Range = Range(0.0, 0.7)
    units: Range = Range(64, 256, "whole")
    activation: tuple[Activation, ...] = get_args(Activation)

    def __post_init__(self) -> None:
        check_space(asdict(self))


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    blur: Annotated[float, Meta(ge=0, le=1.5)] = 0.5
    """The Gaussian's sigma, in pixels."""
    augmentation: Augmentation = Augmentation(rotation=30, contrast=0.2, flip=True)
    segmenter: SegmenterSettings = SegmenterSettings()
    classifier: ClassifierSettings = ClassifierSettings()
    head: HeadSettings = HeadSettings(weight_decay=0.01, epochs=200)
    search: SearchSettings = SearchSettings("pso", population=12, generations=10, patience=3, min_gain=0.01)
    search_epochs: Annotated[int, Meta(ge=1, le=10_000)] = 10
    ranges: Ranges = Ranges()
    members: Annotated[int, Meta(ge=1, le=50)] = 5
    vote: Vote = "weighted"


QUICK = Settings(
    segmenter=SegmenterSettings(Schedule(epochs=8, learning_rate=0.004), copies=0, most_masks=160),
    classifier=ClassifierSettings(schedule=Schedule(epochs=2, learning_rate=0.00003)),
    search=replace(Settings().search, population=8, generations=4),
)


@dataclass(frozen=True)
class Frozen:
    """The tuned classifier, and its features of a job's photos."""

    classifier: keras.Model
    curves: Curves
    train: Rows
    val: Rows


def fit(job: Job, settings: Settings) -> Trained:
    lessons = gather_lessons(job, settings.segmenter.most_masks)
    segmenter, segmenter_curves = train_segmenter(
        lessons, settings.segmenter, settings.blur, settings.augmentation, job.seed, job.cache
    )
    frozen = tune_and_freeze(job, settings, FeatureCache(segmenter, job.cache))
    result, members = best_heads(frozen.train, frozen.val, settings, job.seed, job.work)
    voters = ensemble(members, settings.vote)
    curves = {"segmenter": segmenter_curves, "ResNet": frozen.curves, "best head": members[0].curves}
    return Trained(
        # Dynamic int8 cost this graph a sixteenth of its right answers, so it is not worth a try.
        {"careful": TrainedTier(whole_graph(segmenter, frozen.classifier, voters), "float16")},
        {stage: measures for stage, measures in curves.items() if measures["loss"]},
        (
            _lessons_section(lessons),
            search_section(result, settings.search),
            _ensemble_section(
                members, frozen.val.accuracy(voters(frozen.val.features).numpy()), settings.vote
            ),
        ),
    )


def tune_and_freeze(job: Job, settings: Settings, segmenter: FeatureCache) -> Frozen:
    train, val = Segmented.by(segmenter, job.train), Segmented.by(segmenter, job.val)
    limits = settings.augmentation
    classifier = build_classifier(settings.classifier, settings.blur)
    curves = tune_classifier(classifier, train, settings.classifier.schedule, limits, job.seed, job.work)
    features = FeatureCache(classifier, job.work)
    return Frozen(
        classifier,
        curves,
        feature_rows(features, train, limits, settings.classifier.copies, job.seed),
        feature_rows(features, val, limits),
    )


def best_heads(
    train: Rows, val: Rows, settings: Settings, seed: int, work: Path
) -> tuple[SearchResult, list[Head]]:
    """The best particles, trained in full. A swarm gathers at one place, so each gets a seed of its own."""
    brief = replace(settings.head, epochs=settings.search_epochs)
    result = tune_heads(train, val, brief, asdict(settings.ranges), settings.search, seed, work)
    return result, [
        train_heads(train, val, [with_values(settings.head, trial.values)], seed + rank)[0]
        for rank, trial in enumerate(result.trials[: settings.members])
    ]


def whole_graph(segmenter: keras.Model, classifier: keras.Model, voters: keras.Model) -> keras.Model:
    photo = keras.Input(segmenter.input_shape[1:])
    mask = segmenter(photo)
    logits = voters(classifier(view_in_graph(photo, mask)))
    return keras.Model(photo, {"logits": logits, "mask": mask}, name="vit_resnet_pso")


def _lessons_section(lessons: Sequence[Lesson]) -> Section:
    counts = Counter((lesson.source, lesson.marks) for lesson in lessons)
    text = "The segmenter learned each part only from the sources that mark it."
    if any(source in (MODEL_LABELLED, GENERATED) for source, _ in counts):
        text += (
            " No masks were given for leaves or none for lesions, so the shipped model drew some. These are "
            "model-labelled: nobody has checked them, and severities rest on them. Folds use generated "
            "leaves instead, because the shipped model may have seen the photos that they hold out."
        )
    rows = [{"source": source, "marks": marks, "masks": count} for (source, marks), count in counts.items()]
    return Section("The segmenter's masks", text, rows=rows)


def _ensemble_section(members: Sequence[Head], accuracy: float, vote: Vote) -> Section:
    searched = Ranges.__struct_fields__
    return Section(
        "The ensemble",
        f"By {vote} vote, the {len(members)} members get {accuracy:.1%} of the validation photos right. "
        "They were chosen on those photos, so these figures flatter them.",
        rows=[
            {name: getattr(head.settings, name) for name in searched}
            | {"validation_accuracy": round(head.val_accuracy, 3)}
            for head in members
        ],
    )
