import cv2
import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import arrays

from cottonscout_trainer.two_stage.preparation import MinMax, prepared


def test_it_resizes_stretches_and_blurs_as_opencv_does():
    photo = np.random.default_rng(0).uniform(40, 180, (32, 32, 3)).astype(np.float32)
    stretched = cv2.normalize(cv2.resize(photo, (28, 28)), None, 0, 255, cv2.NORM_MINMAX)
    expected = cv2.GaussianBlur(stretched, (5, 5), 0.8)
    np.testing.assert_allclose(prepared(photo[None], 28, 0.8)[0], expected, atol=0.01)


@given(arrays(np.uint8, (2, 3, 3, 3)))
def test_each_photo_fills_the_range_on_its_own_and_a_blank_one_stays_finite(photos):
    for photo, stretched in zip(photos, MinMax()(photos.astype(np.float32)).numpy(), strict=True):
        assert stretched.min() == 0
        assert round(stretched.max()) == (255 if np.ptp(photo) else 0)
