import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottonscout.drawn import draw_leaf
from cottonscout.preprocess import MIN_REGION_SIDE, WHOLE_FRAME, Region, leaf_region, network_input
from cottonscout.quality import measure_quality

LEAF = draw_leaf(3, "angular").photo


@pytest.mark.parametrize("size", [160, 224])
@pytest.mark.parametrize(
    "shape", [(480, 640), (640, 480), (480, 123), (160, 160), (320, 640), (481, 640), (100, 90)]
)
def test_a_camera_frame_is_resized_bilinearly(shape, size):
    frame = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert np.array_equal(network_input(frame, size), cv2.resize(frame, (size, size)))


def test_a_large_frame_gives_the_input_of_its_small_copy_without_aliasing():
    large = cv2.resize(LEAF, (3840, 2880)).astype(int)
    large[::2] += 20
    large[1::2] -= 20
    small = network_input(large.clip(0, 255).astype(np.uint8), 128)
    assert np.abs(small.astype(int) - network_input(LEAF, 128)).mean() < 3


def test_only_the_region_is_seen():
    frame = np.zeros((100, 200, 3), np.uint8)
    frame[50:, 50:100] = 255
    assert network_input(frame, 32, Region(0.25, 0.5, 0.5, 1)).min() == 255


@given(*[st.integers(0, 79)] * 2, *[st.integers(1, 80)] * 2)
def test_the_region_holds_the_leaf_and_stays_in_the_frame(left, top, width, height):
    mask = np.zeros((80, 80), np.uint8)
    mask[top : top + height, left : left + width] = 1
    region = leaf_region(mask)
    assert mask[region.slices(mask.shape)].sum() == mask.sum()
    assert all(0 <= edge <= 1 + 1e-9 for edge in region)
    assert min(region.right - region.left, region.bottom - region.top) >= MIN_REGION_SIDE - 1e-9


def test_the_region_is_the_largest_leaf_with_its_lesions():
    mask = np.zeros((100, 100), np.uint8)
    assert leaf_region(mask) == WHOLE_FRAME
    mask[:30, :30], mask[50:90, 50:70], mask[50:90, 70:90] = 1, 1, 2
    assert leaf_region(mask) == pytest.approx((0.468, 0.468, 0.932, 0.932))


def test_blur_lowers_sharpness_and_shade_does_not():
    image = network_input(LEAF, 160)
    clear, shaded, blurred = map(measure_quality, (image, image // 2, cv2.GaussianBlur(image, (0, 0), 3)))
    assert shaded.brightness == pytest.approx(clear.brightness / 2, rel=0.02)
    assert shaded.sharpness == pytest.approx(clear.sharpness, rel=0.05)
    assert blurred.sharpness < clear.sharpness / 5
