import numpy as np
import pytest

from cottonscout.drawn import LOOKS, SPOTS, draw_leaf, paint_spots
from cottonscout.masks import leaf_share, severity_percent


@pytest.mark.parametrize("look", LOOKS)
def test_a_seed_always_gives_the_same_leaf(look):
    first, again, other = (draw_leaf(seed, look, 160, 120) for seed in (1, 1, 2))
    assert (first.photo.shape, first.mask.shape) == ((120, 160, 3), (120, 160))
    assert np.array_equal(first.photo, again.photo)
    assert not np.array_equal(first.mask, other.mask)
    assert 0.15 < leaf_share(first.mask) < 0.7
    assert (severity_percent(first.mask) > 0) == (look != "plain")


def test_the_mask_is_where_the_green_is():
    leaf = draw_leaf(0, width=320, height=240)
    assert np.mean((leaf.photo[..., 1] > leaf.photo[..., 0]) == (leaf.mask > 0)) > 0.99


@pytest.mark.parametrize("look", SPOTS)
def test_lesions_are_marked_where_they_are_painted_and_stay_on_the_leaf(look):
    plain = draw_leaf(0, width=320, height=240)
    photo, mask = paint_spots(np.random.default_rng(0), plain.photo, plain.mask, SPOTS[look])
    change = np.abs(photo.astype(int) - plain.photo).sum(-1)
    assert np.array_equal(mask > 0, plain.mask > 0)
    assert change[mask == 2].mean() > 5 * change[mask == 1].mean()
    assert change[mask == 0].mean() < 0.5


def test_nothing_is_painted_without_a_leaf():
    photo = np.zeros((9, 9, 3), np.uint8)
    painted, mask = paint_spots(np.random.default_rng(0), photo, photo[..., 0], SPOTS["ringed"])
    assert not painted.any() and not mask.any()
