import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from cottonscout.drawn import draw_leaf
from cottonscout.masks import leaf_share, mask_from_logits, resize_mask, severity_percent

masks = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(0, 2))


def test_a_lesion_counts_only_on_the_leaf():
    logits = np.array([[[-1, -1], [-1, 1], [1, -1], [1, 1]]], np.float32)
    assert mask_from_logits(logits).tolist() == [[0, 0, 1, 2]]


@given(st.integers(1, 300), st.integers(0, 300), st.integers(0, 300))
def test_severity_is_lesion_over_leaf_whatever_the_background(background, sound, lesion):
    mask = np.array([[0] * background + [1] * sound + [2] * lesion], np.uint8)
    expected = pytest.approx(100 * lesion / (sound + lesion)) if sound + lesion else None
    assert severity_percent(mask) == expected
    assert leaf_share(mask) == pytest.approx(1 - background / mask.size)


@given(masks)
def test_resizing_to_the_same_size_changes_nothing(mask):
    assert np.array_equal(resize_mask(mask, *mask.shape[::-1]), mask)


@given(masks, st.integers(1, 40), st.integers(1, 40))
def test_resizing_puts_no_sound_leaf_between_lesion_and_background(mask, width, height):
    resized = resize_mask(np.where(mask, np.uint8(2), np.uint8(0)), width, height)
    assert resized.shape == (height, width)
    assert 1 not in resized


@pytest.mark.parametrize("size", [(80, 80), (1280, 960)])
def test_severity_survives_resizing(size):
    mask = draw_leaf(0, "ringed").mask
    assert severity_percent(resize_mask(mask, *size)) == pytest.approx(severity_percent(mask), abs=0.7)
