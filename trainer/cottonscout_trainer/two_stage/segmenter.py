"""The first stage: a frozen vision transformer, and an upsampling head that learns the masks."""

import functools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import cv2
import keras
import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from cottonscout.manifest import Share
from cottonscout_trainer.augment import Augmentation, augment_with_mask
from cottonscout_trainer.checkpoint import Curves
from cottonscout_trainer.features import FeatureCache, fingerprint
from cottonscout_trainer.mask_loss import mask_loss, mask_target
from cottonscout_trainer.networks.decoder import decode_mask, fine_features
from cottonscout_trainer.networks.dinov2 import dinov2_small
from cottonscout_trainer.two_stage.epochs import Batch, Schedule, train_epochs
from cottonscout_trainer.two_stage.lessons import Lesson
from cottonscout_trainer.two_stage.preparation import INPUT_SIZE, NETWORK_SIZE, prepared

_HEAD_WIDTHS = (32, 48, 96)


class SegmenterSettings(Struct, frozen=True, forbid_unknown_fields=True):
    schedule: Schedule = Schedule(epochs=12, learning_rate=0.004)
    dice_weight: Share = 0.5
    """Cross-entropy has the rest."""
    copies: Annotated[int, Meta(ge=0, le=20)] = 1
    """Augmented views of each photo. Each costs a pass through the transformer."""
    most_masks: Annotated[int, Meta(ge=1)] = 2000

    def __post_init__(self) -> None:
        if not self.schedule.epochs:
            raise ValueError("the segmenter needs at least one epoch")


def train_segmenter(
    lessons: Sequence[Lesson],
    settings: SegmenterSettings,
    blur: float,
    augmentation: Augmentation,
    seed: int,
    cache: Path,
) -> tuple[keras.Model, Curves]:
    """Photo -> leaf and lesion logits. It is kept in `cache`, so fits with the same lessons share it."""
    photo = keras.Input((INPUT_SIZE, INPUT_SIZE, 3))
    patches = dinov2_small(NETWORK_SIZE)(prepared(photo, NETWORK_SIZE, blur))["patches"]
    encoder = keras.Model(photo, patches, name="encoder")
    keras.utils.set_random_seed(seed)
    head = _head(patches.shape[1:], blur)

    @functools.cache  # A head that is already trained never asks.
    def encoded_views() -> tuple[list[tuple[NDArray, NDArray]], NDArray]:
        rng, views = np.random.default_rng(seed), []
        for lesson in lessons:
            views.append((lesson.photo, lesson.mask))
            views += [
                augment_with_mask(lesson.photo, lesson.mask, augmentation, rng)
                for _ in range(settings.copies)
            ]
        return views, FeatureCache(encoder, cache).features((view for view, _ in views), len(views))

    def batch_of(rows: Sequence[int], rng: np.random.Generator) -> Batch:
        views, grids = encoded_views()
        examples = []
        for row in rows:
            index = row * (1 + settings.copies) + rng.integers(1 + settings.copies)
            view, mask = views[index]
            target = mask_target(mask, lessons[row].marks)
            shrunk = cv2.resize(target, head.output_shape[1:3], interpolation=cv2.INTER_AREA)
            examples.append(_turned((view, grids[index], shrunk), rng))
        photos, tokens, targets = (np.array(part, np.float32) for part in zip(*examples, strict=True))
        return (photos, tokens), targets

    origins = [(lesson.marks, lesson.source) for lesson in lessons]
    terms = msgspec.json.encode([settings, blur, augmentation, seed, origins, head.count_params()])
    pictures = (part for lesson in lessons for part in (lesson.photo, lesson.mask))
    key = fingerprint(np.frombuffer(terms, np.uint8), *pictures)
    loss = functools.partial(mask_loss, dice_weight=settings.dice_weight)
    folder = cache / f"segmenter-{key}"
    curves = train_epochs(head, loss, batch_of, _evened(lessons), settings.schedule, seed, folder)
    # A view without the optimiser, whose state would otherwise be saved with the finished model.
    trained = keras.Model(head.input, head.output, name=head.name)
    return keras.Model(photo, trained([photo, encoder(photo)]), name="segmenter"), curves


def _head(grid_shape: tuple[int, ...], blur: float) -> keras.Model:
    photo, patches = keras.Input((INPUT_SIZE, INPUT_SIZE, 3)), keras.Input(grid_shape)
    mask = decode_mask([*fine_features(prepared(photo, INPUT_SIZE, blur)), patches], _HEAD_WIDTHS)
    return keras.Model([photo, patches], mask, name="mask_head")


def _evened(lessons: Sequence[Lesson]) -> NDArray[np.intp]:
    """An epoch's rows. Small sources repeat, since the crop's own masks are usually the fewest."""
    counts = Counter(lesson.source for lesson in lessons)
    repeats = [round((max(counts.values()) / counts[lesson.source]) ** 0.5) for lesson in lessons]
    return np.repeat(np.arange(len(lessons)), repeats)


def _turned(maps: Sequence[NDArray], rng: np.random.Generator) -> list[NDArray]:
    """Quarter turns and mirrors move whole patches, so they need no new pass through the transformer."""
    turns, step = int(rng.integers(4)), rng.choice([-1, 1])
    return [np.rot90(each, turns)[:, ::step] for each in maps]
