import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottonscout_trainer.augment import Augmentation, augment, augment_with_mask, fixed_views

MOVING = Augmentation(rotation=25, shift=0.2, zoom=0.3, flip=True)
NOISE = np.random.default_rng(0).integers(100, 156, (48, 64, 3), np.uint8)


def views(photo, limits):
    return [augment(photo, limits, np.random.default_rng(seed)) for seed in range(40)]


def test_flips_are_exact_and_the_default_changes_nothing():
    assert {view.tobytes() for view in views(NOISE, Augmentation())} == {NOISE.tobytes()}
    flipped = {view.tobytes() for view in views(NOISE, Augmentation(flip=True))}
    assert flipped == {NOISE.tobytes(), NOISE[:, ::-1].tobytes()}


def test_turns_go_both_ways_up_to_the_limit():
    dot = np.zeros((101, 101, 3), np.uint8)
    dot[49:52, 89:92] = 255
    places = np.array(
        [np.argwhere(view[..., 0]).mean(0) - 50 for view in views(dot, Augmentation(rotation=25))]
    )
    angles = np.degrees(np.arctan2(*places.T))
    assert (angles.min(), angles.max()) == pytest.approx((-23, 23), abs=3)


def test_contrast_keeps_the_brightness():
    changed = views(NOISE, Augmentation(contrast=0.5))
    gains = [view.std() / NOISE.std() for view in changed]
    assert (min(gains), max(gains)) == pytest.approx((0.55, 1.45), abs=0.07)
    assert all(abs(view.mean() - NOISE.mean()) < 1 for view in changed)


@given(st.integers(0, 1000))
def test_a_mask_moves_with_its_photo(seed):
    mask = np.zeros((48, 64), np.uint8)
    mask[10:30, 5:30] = 2
    photo, moved = augment_with_mask(np.dstack([mask * 100] * 3), mask, MOVING, np.random.default_rng(seed))
    assert set(np.unique(moved)) == {0, 2}
    assert ((photo[..., 0] > 100) == (moved == 2)).mean() > 0.99


def test_fixed_views_repeat_and_more_copies_extend_them():
    few, many = ([view.tobytes() for view in fixed_views(NOISE, MOVING, copies)] for copies in (1, 3))
    assert few == many[:2]
    assert few[0] == NOISE.tobytes()
    assert len(set(many)) == 4
