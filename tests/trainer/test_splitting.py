from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from cottonscout.manifest import ClassInfo
from cottonscout_trainer.data.errors import DataError
from cottonscout_trainer.data.reading import read_dataset
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.data.splitting import grouped_folds, source_folds, split_by_group
from cottonscout_trainer.pipeline.plan import make_plan


def dataset_of(rows):
    samples = (
        Sample(Path(str(n)), frozenset(label), str(group), source)
        for n, (label, group, source) in enumerate(rows)
    )
    return Dataset(tuple(map(ClassInfo, "abc")), tuple(samples))


def groups(dataset):
    return {sample.group for sample in dataset.samples}


rows = st.lists(st.tuples(st.sampled_from(["a", "b", "c", "ab"]), st.integers(0, 15), st.sampled_from("xy")))


@given(
    rows.map(dataset_of).filter(lambda d: len(groups(d)) > 2 and len({s.source for s in d.samples}) > 1),
    st.integers(0, 9),
)
def test_folds_hold_each_photo_once_and_never_part_a_group(dataset, seed):
    for folds in (grouped_folds(dataset, 3, seed), source_folds(dataset, seed)):
        assert Counter(s.path for fold in folds for s in fold.held.samples) == Counter(
            s.path for s in dataset.samples
        )
        for fold in folds:
            parts = [groups(part) for part in (fold.train, fold.val, fold.held)]
            assert sum(map(len, parts)) == len(set.union(*parts)) == len(groups(dataset))


def test_each_class_is_split_in_proportion_and_a_lone_photo_trains():
    dataset = dataset_of((label, n, "") for n, label in enumerate("a" * 100 + "b" * 10 + "c"))
    split = split_by_group(dataset, 0.2, 0.1)
    assert split.counts() == {
        "a": {"train": 70, "val": 20, "test": 10},
        "b": {"train": 7, "val": 2, "test": 1},
        "c": {"train": 1},
    }
    assert split == split_by_group(dataset, 0.2, 0.1) != split_by_group(dataset, 0.2, 0.1, seed=1)


@pytest.fixture
def with_copies(drawn_photos, tmp_path):
    """Makes the drawn photos a training set, with mirror images of the first few of each class in `split`."""

    def make(count, split):
        dataset = read_dataset(drawn_photos)
        samples = [replace(sample, split="train") for sample in dataset.samples]
        for sample in [sample for sample in samples if int(sample.path.stem) < count]:
            path = tmp_path / f"{sample.path.parent.name}-{sample.path.name}"
            ImageOps.mirror(Image.open(sample.path)).save(path)
            samples.append(replace(sample, path=path, group=str(path), split=split))
        return dataset.only(samples)

    return make


def leaks(plan):
    splits = {sample.path.name: sample.split for sample in plan.dataset.samples if "-" in sample.path.name}
    originals = ((f"{s.path.parent.name}-{s.path.name}", s.split) for s in plan.dataset.samples)
    return sum(splits.get(copy, split) != split for copy, split in originals)


def test_a_small_leak_is_mended_without_training_on_what_the_user_held_out(with_copies):
    plan = make_plan(with_copies(1, "test"))
    assert (leaks(plan), plan.leaky) == (0, False)
    assert plan.dataset.counts()["healthy"] == {"train": 7, "val": 2, "test": 2}
    assert "moved 3 photo" in plan.notes[0]


def test_a_large_leak_is_split_again_unless_it_is_kept(with_copies):
    dataset = with_copies(6, "val")
    again, kept = make_plan(dataset), make_plan(dataset, keep_split=True)
    assert (leaks(again), again.leaky, leaks(kept), kept.leaky) == (0, False, 18, True)
    assert "from scratch" in again.notes[0]
    assert again.content != kept.content


def test_only_a_kept_leak_lets_val_be_set_aside_by_photo(drawn_photos):
    samples = [replace(s, group=min(s.allowed), split="train") for s in read_dataset(drawn_photos).samples]
    dataset = read_dataset(drawn_photos).only(samples)
    with pytest.raises(DataError, match="too few different photos"):
        make_plan(dataset, keep_split=True)
    plan = make_plan(dataset.only([replace(samples[0], split="test"), *samples[1:]]), keep_split=True)
    assert (plan.leaky, plan.dataset.counts()["mildew"]) == (True, {"train": 8, "val": 2})


def test_unsplit_photos_follow_their_copies(with_copies):
    dataset = with_copies(2, "val")
    plan = make_plan(
        dataset.only(replace(s, split=None) if s.split == "train" else s for s in dataset.samples)
    )
    assert plan.dataset.counts()["mildew"] == {"train": 8, "val": 4}


def test_a_job_holds_no_test_photo(drawn_photos, tmp_path):
    dataset = read_dataset(drawn_photos)
    negatives = [replace(sample, split="test" if n else None) for n, sample in enumerate(dataset.samples[:3])]
    job = make_plan(dataset, negatives=negatives, with_test=True).job(tmp_path)
    assert len(job.train.samples) + len(job.val.samples) < len(dataset.samples)
    assert [sample.split for sample in job.negatives] == ["train"]


def test_data_that_cannot_train_is_refused(drawn_photos):
    dataset = read_dataset(drawn_photos)
    with pytest.raises(DataError, match="class mildew"):
        make_plan(
            dataset.only(replace(s, split="val") if "mildew" in s.allowed else s for s in dataset.samples)
        )
    with pytest.raises(DataError, match="too few different photos"):
        make_plan(dataset.only(dataset.samples[::10]))
