"""The hybrid-ga paper: two frozen networks, SMOTE, and a dense head tuned by a genetic search."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import keras
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from cottonscout.photos import Pixels, read_photo
from cottonscout.preprocess import network_input
from cottonscout_trainer.augment import Augmentation, fixed_views
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.features import FeatureCache
from cottonscout_trainer.heads import Head, HeadSettings, Rows, train_heads
from cottonscout_trainer.networks.efficientnet import efficientnet_b3
from cottonscout_trainer.networks.inception_resnet import inception_resnet_v2
from cottonscout_trainer.oversampling import smote
from cottonscout_trainer.recipes import Job, Section, Trained, TrainedTier
from cottonscout_trainer.recipes.hybrid_ga_explanations import (
    Example,
    feature_lime_section,
    photo_lime_section,
    shap_section,
)
from cottonscout_trainer.recipes.hybrid_ga_report import balance_section, comparison_section
from cottonscout_trainer.search import Range, SearchResult, SearchSettings
from cottonscout_trainer.tuning import check_space, search_section, tune_heads, with_values


class Ranges(Struct, frozen=True, forbid_unknown_fields=True):
    learning_rate: Range = Range(0.00005, 0.003)
    units: Range = Range(128, 512, "whole")
    dropout: Range = Range(0.2, 0.5)

    def __post_init__(self) -> None:
        check_space(asdict(self))


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    size: Annotated[int, Meta(ge=75, le=600)] = 224
    augmentation: Augmentation = Augmentation(rotation=25, shift=0.2, zoom=0.3, flip=True)
    copies: Annotated[int, Meta(ge=0, le=100)] = 1
    """Augmented views of each training photo, besides the photo."""
    smote: bool = True
    head: HeadSettings = HeadSettings(focal_gamma=2.0)
    tune: bool = True
    search: SearchSettings = SearchSettings()
    search_epochs: Annotated[int, Meta(ge=1, le=10_000)] = 10
    ranges: Ranges = Ranges()
    lime_samples: Annotated[int, Meta(ge=20, le=10_000)] = 200
    """Runs of the whole network for each photo that the report explains."""


QUICK = Settings(search=SearchSettings(population=10, generations=4), lime_samples=32)


@dataclass(frozen=True)
class FittedHeads:
    balanced: Rows
    """What they were trained on."""
    plain: Head
    """With the settings' own `head`."""
    final: Head
    search: SearchResult | None


def fit(job: Job, settings: Settings) -> Trained:
    backbone = joined_backbones(settings.size)
    cache = FeatureCache(backbone, job.cache)
    train = feature_rows(cache, job.train, settings, settings.copies)
    val = feature_rows(cache, job.val, settings)
    heads = fit_heads(train, val, settings, job.seed, job.work)
    tier = TrainedTier(classifier(backbone, heads.final.model()))
    curves = {"head": heads.final.curves}
    if job.held_out:  # Only its scores are reported, and the pictures take minutes.
        return Trained({"careful": tier}, curves)

    if heads.search:
        curves["head without the search"] = heads.plain.curves
    return Trained({"careful": tier}, curves, tuple(_sections(job, settings, cache, train, val, heads)))


def joined_backbones(size: int, pretrained: bool = True) -> keras.Model:
    """From RGB of 0 to 255 to EfficientNetB3's pooled features, then InceptionResNetV2's."""
    photo = keras.Input((size, size, 3))
    parts = [build(size, pretrained)(photo) for build in (efficientnet_b3, inception_resnet_v2)]
    backbone = keras.Model(photo, keras.layers.Concatenate()(parts), name="hybrid_backbones")
    backbone.trainable = False
    return backbone


def classifier(backbone: keras.Model, head: keras.Model) -> keras.Model:
    return keras.Model(backbone.input, {"logits": head(backbone.output)}, name="hybrid_ga")


def feature_rows(cache: FeatureCache, dataset: Dataset, settings: Settings, copies: int = 0) -> Rows:
    views = (
        view
        for sample in dataset.samples
        for view in fixed_views(_photo(sample, settings.size), settings.augmentation, copies)
    )
    allowed = dataset.allowed().repeat(1 + copies, 0)
    return Rows(cache.features(views, len(allowed)), allowed)


def fit_heads(train: Rows, val: Rows, settings: Settings, seed: int, work: Path) -> FittedHeads:
    balanced = smote(train, seed) if settings.smote else train
    candidates, result = [settings.head], None
    if settings.tune:
        brief = replace(settings.head, epochs=settings.search_epochs)
        result = tune_heads(balanced, val, brief, asdict(settings.ranges), settings.search, seed, work)
        candidates.append(with_values(settings.head, result.trials[0].values))
    heads = train_heads(balanced, val, candidates, seed)
    return FittedHeads(balanced, heads[0], heads[-1], result)


def _sections(
    job: Job, settings: Settings, cache: FeatureCache, train: Rows, val: Rows, heads: FittedHeads
) -> Iterator[Section]:
    names = [info.display_name for info in job.train.classes]
    yield balance_section(train, heads.balanced, names, job.seed)
    if heads.search:
        yield search_section(heads.search, settings.search)
        yield comparison_section(heads.plain, heads.final, job.val)
    yield shap_section(heads.final, train, val, names, job.seed)
    if examples := list(_examples(job, cache, settings.size)):
        yield feature_lime_section(heads.final, train, examples, job.seed)
        yield photo_lime_section(heads.final, cache.uncached, examples, settings.lime_samples, job.seed)


def _examples(job: Job, cache: FeatureCache, size: int) -> Iterator[Example]:
    """Each class's first photo with that label alone: from val, where there is one."""
    for index, info in enumerate(job.train.classes):
        own = (sample for sample in job.val.samples + job.train.samples if sample.allowed == {info.name})
        if sample := next(own, None):
            photo = _photo(sample, size)
            yield Example(index, info, photo, cache.features([photo])[0])


def _photo(sample: Sample, size: int) -> Pixels:
    return network_input(read_photo(sample.path, 2 * size), size)
