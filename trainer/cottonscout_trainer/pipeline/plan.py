"""What a run will train on: read, audited and split, with every refusal before the long work."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from cottonscout.bundle import checksum
from cottonscout.photos import read_photo
from cottonscout_trainer.audit.findings import Audit, audit_dataset
from cottonscout_trainer.cache import cache_folder
from cottonscout_trainer.data.errors import DataError, some
from cottonscout_trainer.data.mask_file import read_mask
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.data.splitting import SPLITS, VAL_SHARE, split_by_group
from cottonscout_trainer.recipes import Job
from cottonscout_trainer.threads import in_threads

log = logging.getLogger(__name__)

TEST_SHARE = 0.15
MIN_TRAIN_KEPT = 0.75
MAX_ASPECT_MISMATCH = 1.1


@dataclass(frozen=True)
class Plan:
    """Every sample has its final split."""

    dataset: Dataset
    audit: Audit
    masks: tuple[Sample, ...]
    negatives: tuple[Sample, ...]
    seed: int
    leaky: bool
    notes: tuple[str, ...]
    content: str
    """A digest of all that a fit sees, wherever the files lie."""

    def job(self, work: Path) -> Job:
        work.mkdir(parents=True, exist_ok=True)
        masks, negatives = (
            tuple(s for s in kind if s.split != "test") for kind in (self.masks, self.negatives)
        )
        train, val = self.dataset.split("train"), self.dataset.split("val")
        return Job(train, val, work, cache_folder(), self.seed, masks, negatives)


def make_plan(
    dataset: Dataset,
    masks: Sequence[Sample] = (),
    negatives: Sequence[Sample] = (),
    *,
    seed: int = 0,
    keep_split: bool = False,
    with_test: bool = False,
) -> Plan:
    require_classes_in_train(dataset)
    to_check = [*(sample for sample in dataset.samples if sample.mask), *masks, *negatives]
    extras = list(in_threads(_checked_digest, to_check, "Checking masks and negatives"))
    audit = audit_dataset(dataset)
    for warning in audit.warnings():
        log.warning("%s", warning)
    require_classes_in_train(audit.dataset)

    dataset, notes = audit.dataset, []
    leaky = keep_split and bool(audit.crossing_groups)
    if leaky:
        notes.append("Kept the leaking split, as asked: every figure from it is marked leaky.")
    elif audit.crossing_groups:
        dataset, note = _mended(dataset, seed)
        notes.append(note)
    dataset, note = _completed(dataset, seed, with_test, leaky)
    notes += filter(None, [note])
    require_classes_in_train(dataset)
    for split in SPLITS[1 : 3 if with_test else 2]:
        if not dataset.split(split).samples:
            raise DataError(f"too few different photos to set any aside for {split}: add more to each class")
    if unseen := sorted(set(dataset.class_names) - set(_photos_by_class(dataset.split("val")))):
        notes.append(f"No val photo has the class {some(unseen, 20)}, so nothing checks it.")
    if not any(info.healthy for info in dataset.classes):
        notes.append("No class means healthy, so every leaf counts as affected. classes.toml can name one.")
    for note in notes:
        log.warning("%s", note)

    masks, negatives = (_completed(Dataset((), tuple(kind)), seed)[0].samples for kind in (masks, negatives))
    described: list[Any] = [extras, [(info.name, info.healthy) for info in dataset.classes]]
    for kind in (dataset.samples, masks, negatives):
        described.append(
            [(audit.digests.get(s.path), sorted(s.allowed), s.split, s.source, s.marks) for s in kind]
        )
    described.append([sample.group for sample in dataset.samples])
    content = hashlib.sha256(msgspec.json.encode(described)).hexdigest()
    return Plan(dataset, audit, masks, negatives, seed, leaky, tuple(notes), content)


def require_classes_in_train(dataset: Dataset) -> None:
    if absent := dataset.absent_from_train():
        raise DataError(
            f"no readable training photo has the class {some(absent)} as its label: add some, "
            "or correct the label if it is another class misspelt"
        )


def _mended(dataset: Dataset, seed: int) -> tuple[Dataset, str]:
    """A split without leaks. Where it can, it keeps what the user held out away from training."""
    moved = _groups_together(dataset)
    before, after = (_photos_by_class(one.split("train")) for one in (dataset, moved))
    if all(after[name] >= MIN_TRAIN_KEPT * photos for name, photos in before.items()):
        count = sum(
            old.split not in (None, new.split)
            for old, new in zip(dataset.samples, moved.samples, strict=True)
        )
        return (
            moved,
            f"Split again by group: moved {count} photo(s) to the val or test split that holds their copies.",
        )
    shares = Counter(sample.split for sample in dataset.samples)
    test = shares["test"] / len(dataset.samples)
    val = max(VAL_SHARE, shares["val"] / len(dataset.samples))
    note = (
        "Split again by group, from scratch, because too much leaks to mend. The data's own val and test "
        "photos may now be training photos: split.csv lists the new split. --keep-split keeps the old one."
    )
    return split_by_group(dataset, val, test, seed), note


def _groups_together(dataset: Dataset) -> Dataset:
    """Each group goes to the split furthest from training that any of its photos is in."""
    furthest = {s.group: split for split in SPLITS for s in dataset.samples if s.split == split}
    return dataset.only(replace(sample, split=furthest.get(sample.group)) for sample in dataset.samples)


def _completed(
    dataset: Dataset, seed: int, with_test: bool = False, leaky: bool = False
) -> tuple[Dataset, str]:
    """Photos without a split follow their group or else train, which gives up any split that is missing."""
    samples = [
        replace(sample, split=sample.split or placed.split or "train")
        for sample, placed in zip(dataset.samples, _groups_together(dataset).samples, strict=True)
    ]
    present = {sample.split for sample in samples}
    val = 0.0 if "val" in present else VAL_SHARE
    test = TEST_SHARE if with_test and "test" not in present else 0.0
    if not (val or test):
        return dataset.only(samples), ""
    # A leaking split is kept to follow a paper, whose training set holds some copy of every scene.
    pool = (replace(s, group=str(s.path)) if leaky else s for s in samples if s.split == "train")
    carved = (sample.split for sample in split_by_group(dataset.only(pool), val, test, seed).samples)
    made = " and ".join(f"{share:.0%} for {name}" for name, share in (("val", val), ("test", test)) if share)
    note = f"Set aside {made} from the training photos, by {'photo' if leaky else 'group'}."
    return dataset.only(replace(s, split=next(carved)) if s.split == "train" else s for s in samples), note


def _photos_by_class(dataset: Dataset) -> Counter[str]:
    return Counter(min(sample.allowed) for sample in dataset.samples if len(sample.allowed) == 1)


def _checked_digest(sample: Sample) -> str:
    """Decodes the files now, so that a bad one does not end the fit an hour in."""
    height, width = read_photo(sample.path, 64).shape[:2]
    if not sample.mask:
        return checksum(sample.path)
    rows, columns = read_mask(sample.mask).shape
    if (
        rows != columns
        and not 1 / MAX_ASPECT_MISMATCH < width * rows / (height * columns) < MAX_ASPECT_MISMATCH
    ):
        raise DataError(f"the mask {sample.mask} is {columns} x {rows}, not the shape of its upright photo")
    return checksum(sample.path) + checksum(sample.mask)
