from collections import Counter
from dataclasses import replace

import pytest

from cottonscout.manifest import ClassInfo
from cottonscout_trainer.recipes import Job
from cottonscout_trainer.two_stage.lessons import GENERATED, HEALTHY, MODEL_LABELLED, gather_lessons


@pytest.fixture
def job(leaves, tmp_path):
    """Class folders alone: no masks."""
    bare = leaves.only(replace(sample, mask=None) for sample in leaves.samples)
    return Job(bare.only(bare.samples[:3]), bare.only(bare.samples[3:]), tmp_path, tmp_path)


def sources(job, most=5):
    return Counter(lesson.source for lesson in gather_lessons(job, most))


def test_without_masks_the_shipped_model_labels_the_training_photos(job):
    lessons = gather_lessons(job, 5)
    assert [lesson.source for lesson in lessons] == [MODEL_LABELLED] * 3
    assert all(lesson.mask.shape == lesson.photo.shape[:2] and lesson.mask.any() for lesson in lessons)


def test_a_fold_learns_nothing_from_the_shipped_model(job):
    assert sources(replace(job, held_out=True)) == {GENERATED: 5}


def test_outlines_alone_are_joined_by_masks_that_mark_lesions(job, leaves):
    outlines = tuple(replace(sample, marks="leaf") for sample in leaves.samples[:2])
    assert sources(replace(job, masks=outlines)) == {"drawn": 2, MODEL_LABELLED: 3}


def test_validation_masks_are_not_learned(job, leaves):
    masks = (leaves.samples[0], replace(leaves.samples[1], split="val"))
    assert sources(replace(job, masks=masks, val=leaves)) == {"drawn": 1}


def test_healthy_photos_teach_that_there_is_no_lesion(job, leaves):
    train = replace(job.train, classes=(ClassInfo("plain", healthy=True), ClassInfo("ringed")))
    job = replace(job, train=train, masks=leaves.samples[:1])
    added = gather_lessons(job, 8)[1:]
    assert [(each.source, each.marks, each.mask.any()) for each in added] == [(HEALTHY, "lesion", False)] * 2
    assert sources(replace(job, held_out=True)) == {"drawn": 1}


def test_a_limit_keeps_every_source(job, leaves):
    masks = tuple(replace(sample, source="ab"[index // 4]) for index, sample in enumerate(leaves.samples))
    assert sources(replace(job, masks=masks), most=4) == {"a": 2, "b": 2}
