import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from cottonscout_trainer.calibration import LOWEST_CONFIDENCE, confidence_bars, fit_temperature, lower_tail

HEALTHY = np.array([True, False, False])


def answers(*groups):
    """Each group: how many photos, the class answered, its confidence, and the classes the label allows."""
    probabilities, allowed = [], []
    for count, answered, confidence, label in groups:
        row = np.full(3, (1 - confidence) / 2)
        row[answered] = confidence
        probabilities += [row] * count
        allowed += [np.isin(range(3), label)] * count
    return np.array(probabilities), np.array(allowed)


@pytest.mark.parametrize("truth", [0.5, 1.0, 3.0])
def test_the_temperature_that_made_the_labels_is_found(truth):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (3000, 5))
    allowed = rng.multinomial(1, softmax(logits / truth, axis=1)).astype(bool)
    assert fit_temperature(logits, allowed) == pytest.approx(truth, rel=0.1)


def test_a_few_right_answers_do_not_make_a_model_certain():
    assert fit_temperature(np.eye(3), np.eye(3, dtype=bool)) > 0.5


def test_the_bar_rises_above_the_wrong_answers():
    general, _ = confidence_bars(*answers((100, 1, 0.95, [1]), (20, 1, 0.805, [2])), HEALTHY)
    assert general == 0.81


def test_partial_labels_cannot_hide_wrong_answers():
    general, _ = confidence_bars(
        *answers((900, 1, 0.95, [1, 2]), (20, 1, 0.95, [1]), (5, 1, 0.9, [2])), HEALTHY
    )
    assert general == 0.91


def test_healthy_needs_more_confidence_when_sick_leaves_are_missed():
    bars = confidence_bars(*answers((900, 0, 0.99, [0]), (50, 1, 0.9, [1]), (5, 0, 0.855, [1])), HEALTHY)
    assert bars == (LOWEST_CONFIDENCE, 0.86)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=300))
def test_a_lower_tail_bar_stops_little_more_than_its_share(values):
    assert (np.array(values) < lower_tail(values, 0.02)).mean() <= 0.04
