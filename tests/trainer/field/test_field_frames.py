from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottonscout.drawn import draw_leaf
from cottonscout.manifest import ClassInfo
from cottonscout_trainer.data.samples import Dataset, Sample
from cottonscout_trainer.field.camera_effects import degrade, relight
from cottonscout_trainer.field.frames import NO_PHOTO, View, render_frames, turned
from cottonscout_trainer.field.lesions import add_lesions
from cottonscout_trainer.field.outlines import sharpened
from cottonscout_trainer.field.scenes import reframed
from cottonscout_trainer.field.settings import Settings
from cottonscout_trainer.field.stock import SIDE, load_stock

OUTLINED, UNMARKED, DONOR = range(3)
seeds = st.integers(0, 1 << 30)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    for row, look in enumerate(("plain", "angular", "ringed")):
        leaf = draw_leaf(row, look, 256, 192)
        cv2.imwrite(str(folder / f"{row}.jpg"), leaf.photo[..., ::-1])
        cv2.imwrite(str(folder / f"{row}.png"), leaf.mask)
    crop = (
        Sample(folder / "0.jpg", frozenset({"healthy"}), mask=folder / "0.png"),
        Sample(folder / "1.jpg", frozenset({"spot"})),
    )
    donor = Sample(folder / "2.jpg", mask=folder / "2.png", marks="leaf+lesion")
    classes = (ClassInfo("healthy", healthy=True), ClassInfo("spot"))
    return load_stock(folder, Dataset(classes, crop), [donor], Settings(), drawn=False)


@given(seeds)
def test_the_mask_follows_a_cut_out_leaf(seed):
    layers = np.zeros((SIDE, SIDE, 2), np.uint8)
    layers[60:200, 100:330, 0] = 255
    photo, behind = np.full((SIDE, SIDE, 3), 200, np.uint8), np.zeros((64, 64, 3), np.uint8)
    rng = np.random.default_rng(seed)
    scene = reframed(rng, photo, layers, 1.5, behind, cut_out=True)
    for shown in (scene, scene.closer(rng)):
        image, mask = shown.render(160)
        seen, marked = image[..., 0] > 20, mask[..., 0] > 127
        assert (seen & marked).sum() / (seen | marked).sum() > 0.9


@given(seeds)
def test_a_green_leaf_stays_green_under_the_camera(seed):
    rng = np.random.default_rng(seed)
    red, green, blue = degrade(rng, relight(rng, np.full((64, 64, 3), (70, 130, 50), np.uint8))).mean((0, 1))
    assert green > max(red, blue)


@pytest.mark.parametrize("seed", range(6))
def test_added_lesions_lie_on_the_leaf_and_show(stock, seed):
    photo, layers = add_lesions(np.random.default_rng(seed), stock, OUTLINED)
    lesions = layers[..., 1] > 200
    assert lesions.any()
    assert (layers[..., 0][lesions] > 127).all()
    assert cv2.absdiff(photo, stock.photos[OUTLINED])[lesions].mean() > 10


def test_frames_repeat_for_a_seed_and_mark_only_what_is_known(stock, tmp_path):
    rows = np.array([OUTLINED, UNMARKED, NO_PHOTO])
    first, again = (
        render_frames(stock, (), rows, np.zeros(3, bool), [View(64, 0)], tmp_path / name, 5) for name in "ab"
    )
    assert (first.images[0] == again.images[0]).all()
    assert first.masks[0, ..., 0].max() > 100
    assert not first.masks[0, ..., 1].any(), "a healthy leaf has no lesions"
    assert (first.masks[1] < 0).all()
    assert not first.masks[2].any()


def test_a_model_labelled_outline_keeps_a_spots_pale_centre(stock):
    outline = np.zeros((32, 32), np.float32)
    outline[4:28, 4:28] = 1
    outline[14:18, 14:18] = 0
    own = replace(stock, masks=stock.masks.copy(), marked=stock.marked.copy(), cuttable=stock.cuttable.copy())
    own.set_model_leaf(UNMARKED, outline)
    assert own.masks[UNMARKED, [0, SIDE // 2], SIDE // 2, 0].tolist() == [0, 255]


def test_a_coarse_outline_is_moved_to_the_leafs_edge():
    leaf = draw_leaf(3, "plain", 160, 160)
    coarse = cv2.resize(leaf.mask.astype(np.float32), (12, 12), interpolation=cv2.INTER_AREA)
    found = sharpened(leaf.photo, cv2.dilate(coarse, np.ones((2, 2)))) > 0.5
    assert (found & (leaf.mask > 0)).sum() / (found | (leaf.mask > 0)).sum() > 0.93


def test_the_eight_turns_differ():
    square = np.arange(4, dtype=np.uint8).reshape(2, 2)
    assert len({turned(square, turn).tobytes() for turn in range(8)}) == 8
