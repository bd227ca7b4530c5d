"""The measures, against scikit-learn and against cases worked out by hand."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cottonscout.manifest import ClassInfo
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.evaluation.bootstrap import Bootstrap
from cottonscout_trainer.evaluation.classes import Answers, score_classes
from cottonscout_trainer.evaluation.masks import score_masks
from cottonscout_trainer.evaluation.verdicts import score_verdicts

CLASSES = (ClassInfo("h", healthy=True), ClassInfo("a"), ClassInfo("b"))


def labelled(labels):
    return Dataset(CLASSES, tuple(Sample(Path(str(n)), frozenset(label)) for n, label in enumerate(labels)))


@given(st.integers(0, 1000))
def test_class_figures_match_scikit_learn(seed):
    metrics = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(seed)
    truth = np.append([0, 1, 2], rng.integers(3, size=20))
    weights = rng.integers(1, 4, (len(truth), 3))  # Few values, so that there are ties.
    probabilities = weights / weights.sum(1, keepdims=True)
    said = probabilities.argmax(1)
    scores = score_classes(labelled("hab"[index] for index in truth), probabilities)

    assert scores.accuracy.value == pytest.approx(metrics.accuracy_score(truth, said))
    assert scores.balanced_accuracy.value == pytest.approx(metrics.balanced_accuracy_score(truth, said))
    assert list(scores.confusion.values()) == metrics.confusion_matrix(truth, said).tolist()
    expected = metrics.precision_recall_fscore_support(truth, said, zero_division=0)
    for index, of in enumerate(scores.per_class.values()):
        found = [of.precision.value or 0, of.recall.value, of.f1.value, of.photos]
        assert found == pytest.approx([column[index] for column in expected])
        assert of.auc.value == pytest.approx(metrics.roc_auc_score(truth == index, probabilities[:, index]))


def test_partial_and_untaught_labels_and_verdicts():
    dataset = labelled(["h", "h", "a", "a", "ab", "ab", "z"])
    probabilities = np.eye(3)[[0, 1, 1, 0, 2, 1, 1]] * 0.7 + 0.1
    scores = score_classes(dataset, probabilities)
    assert (scores.accuracy.value, scores.accuracy.count) == (pytest.approx(4 / 6), 6)
    assert (scores.balanced_accuracy.value, scores.balanced_accuracy.count) == (0.5, 4)
    assert scores.healthy_or_not.value == (1 / 2 + 3 / 4) / 2
    assert scores.calibration_error.value == pytest.approx(0.8 - 4 / 6)
    assert scores.calibration_error_single.value == pytest.approx(0.8 - 1 / 2)

    verdicts = ["diagnosed", "not_crop", "unsure", "diagnosed", "diagnosed", "retake", "diagnosed"]
    found = score_verdicts(Answers(dataset, probabilities), verdicts, [0.5, 3, 0, 0, None, 0, 0])
    assert {name: figure.value for name, figure in vars(found).items()} == pytest.approx(
        {
            **dict.fromkeys(("unsure", "retake", "refused", "confidently_wrong"), 1 / 6),
            "diagnosed": 3 / 6,
            "right_when_diagnosed": 2 / 3,
            "right_when_diagnosed_single": 1 / 2,
            "diseased_as_healthy": 1 / 4,
            "untaught_diagnosed": 1,
            "healthy_masks_clean": 1 / 2,
        }
    )


def test_copies_do_not_narrow_an_interval():
    right = np.arange(100) < 80
    alone = Bootstrap([str(n) for n in range(100)]).mean(right)
    copied = Bootstrap([str(n) for n in range(100)] * 10).mean(np.tile(right, 10))
    assert (alone.low, alone.high) == pytest.approx((0.8 - 1.96 * 0.04, 0.8 + 1.96 * 0.04), abs=0.015)
    assert (copied.low, copied.high) == pytest.approx((alone.low, alone.high))


def test_a_perfect_score_on_few_photos_has_a_wide_interval_and_no_photos_have_none():
    bootstrap = Bootstrap(list("abcdef"))
    assert str(bootstrap.mean(np.ones(6, bool))) == "100.0% (61.0 to 100.0)"
    assert str(bootstrap.mean(np.ones(6, bool), where=False)) == "n/a"


def test_masks_are_scored_only_on_what_their_source_drew(tmp_path):
    drawn, predicted = np.zeros((2, 10, 10), np.uint8)
    drawn[:8], drawn[:2] = 1, 2
    predicted[:], predicted[:4] = 1, 2
    Image.fromarray(drawn).save(tmp_path / "m.png")
    samples = [
        Sample(tmp_path, source=m, mask=tmp_path / "m.png", marks=m)
        for m in ("leaf+lesion", "leaf", "lesion")
    ]
    scores = score_masks(samples, [predicted.repeat(2, 0).repeat(2, 1)] * 3)

    both = scores["leaf+lesion"]
    assert (both.leaf.iou.value, both.leaf.map.value) == pytest.approx((0.8, 0.7))
    assert (both.lesion.iou.value, both.lesion.dice.value, both.lesion.map.value) == pytest.approx(
        (0.5, 2 / 3, 0.1)
    )
    assert both.severity_error.value == 40 - 25
    assert (scores["leaf"].leaf, scores["lesion"].lesion) == (both.leaf, both.lesion)
    unmarked = (scores["leaf"].lesion.iou, scores["lesion"].leaf.iou, scores["lesion"].severity_error)
    assert [figure.value for figure in unmarked] == [None] * 3
