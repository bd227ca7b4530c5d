import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottonscout_converters.fidelity import compare

COUNT = 300
ALLOWED = np.eye(3, dtype=bool)[np.arange(COUNT) % 3]


def answers():
    mask = np.full((COUNT, 10, 10, 2), -5, np.float32)
    mask[:, 2:8, 2:8, 0] = mask[:, 4:6, 4:6, 1] = 5
    presence = np.full((COUNT, 1), 6, np.float32)
    presence[-10:] = -6
    familiarity = np.full((COUNT, 3), 0.7, np.float32)
    return {
        "logits": 5 * ALLOWED.astype(np.float32),
        "mask": mask,
        "presence": presence,
        "familiarity": familiarity,
    }


@pytest.mark.parametrize(
    ("output", "where", "value", "fault"),
    [
        ("logits", np.s_[10:16], (1, 1, 1.1), "keeps 98.7% of the accuracy"),
        ("logits", np.s_[:4], (2, 2, 0), "class scores"),
        ("logits", np.s_[7], np.nan, "not numbers"),
        ("mask", np.s_[..., 0], 5, "leaf masks"),
        ("mask", np.s_[..., 1], -5, "lesion masks"),
        ("presence", np.s_[:], 6, "leaf presence"),
        ("presence", np.s_[:], -6, "leaf presence"),
        ("familiarity", np.s_[:], 0.9, "familiarity"),
    ],
)
def test_each_output_is_guarded_against_collapse(output, where, value, fault):
    converted = answers()
    converted[output][where] = value
    assert any(fault in found for found in compare(converted, answers(), ALLOWED, 4, "int8").faults)


@given(st.integers(0, 10))
def test_the_line_is_at_99_percent_of_the_float_accuracy(wrong):
    converted = answers()
    converted["logits"][100 : 100 + wrong] *= -1
    found = compare(converted, answers(), ALLOWED, 4, "int8")
    assert found.accuracy == found.agreement == pytest.approx(1 - wrong / COUNT)
    assert any("accuracy" in fault for fault in found.faults) == (wrong > 3)


@given(st.integers(0, 2**32 - 1))
def test_rounding_is_no_fault(seed):
    rng = np.random.default_rng(seed)
    converted = {name: values + rng.normal(0, 0.02, values.shape) for name, values in answers().items()}
    assert compare(converted, answers(), ALLOWED, 4, "float16").faults == ()


def test_unlabelled_images_count_towards_agreement_only():
    found = compare(answers(), answers(), np.zeros_like(ALLOWED), 4, "int8")
    assert (found.accuracy, found.float_accuracy, found.agreement) == (None, None, 1.0)
