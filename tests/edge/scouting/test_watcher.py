from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottonscout.camera import Frame
from cottonscout.diagnosis import Diagnosis
from cottonscout.drawn import draw_leaf
from cottonscout.scouting.hands_free import HandsFree
from cottonscout.scouting.recognition import SeenLeaves
from cottonscout.scouting.steadying import Steadier
from cottonscout.scouting.watcher import Watcher


def answer(spot, **fields):
    verdict = "diagnosed" if abs(spot - 0.5) > 0.4 else "unsure"
    reason = "low_confidence" if verdict == "unsure" else None
    made = Diagnosis(verdict, {"healthy": 1 - spot, "spot": spot}, None, "fast", "m", 1.0, reason=reason)
    return replace(made, **fields)


HEALTHY, SPOT, UNSURE = answer(0.02), answer(0.98), answer(0.6)
BLURRED = answer(0.02, verdict="retake", reason="blurred")


@pytest.fixture(scope="module")
def leaves():
    return [draw_leaf(seed, look).photo for seed, look in enumerate(["angular", "angular", "ringed"])]


def moved(photo, right=0.0, turn=0.0, zoom=1.0, light=1.0):
    matrix = cv2.getRotationMatrix2D((320, 240), turn, zoom) + np.array([[0, 0, right], [0, 0, 0]])
    return cv2.convertScaleAbs(
        cv2.warpAffine(photo, matrix, (640, 480), borderMode=cv2.BORDER_REFLECT), alpha=light
    )


def steadied(diagnoses, fps=25):
    steadier = Steadier()
    return [steadier.add(diagnosis, number / fps) for number, diagnosis in enumerate(diagnoses)]


@pytest.mark.parametrize("fps", [25, 0.5])
@pytest.mark.parametrize("stray", [HEALTHY, UNSURE, BLURRED])
def test_a_stray_frame_does_not_change_the_verdict(stray, fps):
    assert {shown.label for shown in steadied([SPOT, SPOT, SPOT, stray] * 8, fps)} == {"spot"}


def test_a_lasting_change_does():
    assert steadied([SPOT] * 30 + [HEALTHY] * 20)[-1].label == "healthy"


def test_frames_that_disagree_make_an_unsure_verdict():
    assert steadied([SPOT, HEALTHY, UNSURE] * 10)[-1].verdict == "unsure"


def test_refused_frames_lend_no_probability_and_severity_is_the_median():
    shown = steadied([replace(SPOT, severity_percent=share) for share in (10, 90, 12)] + [BLURRED])[-1]
    assert (shown.confidence, shown.severity_percent) == (pytest.approx(0.98), 12)


@given(st.lists(st.sampled_from([HEALTHY, SPOT, UNSURE, BLURRED]), min_size=1, max_size=20))
def test_a_label_is_shown_only_if_many_frames_gave_it(frames):
    shown = steadied(frames)[-1]
    assert sum(shown.probabilities.values()) == pytest.approx(1)
    assert shown.label is None or sum(frame.label == shown.label for frame in frames) >= 0.4 * len(frames)


def test_shaking_and_light_keep_the_leaf_but_a_new_leaf_resets_everything(leaves):
    watcher = Watcher()
    shaken = [
        moved(leaves[0], 25 * np.sin(step), 3 * np.cos(step), light=1 + step / 40) for step in range(10)
    ]
    views = [watcher.see(Frame(photo), replace(SPOT, sharpness=9), n / 25) for n, photo in enumerate(shaken)]
    assert len({view.aim.scene for view in views}) == 1
    new = watcher.see(Frame(leaves[1]), HEALTHY, 0.41)
    assert (new.diagnosis.label, new.settled, new.sharpest) == ("healthy", False, new.frame)


def test_a_covered_lens_settles_so_that_its_hint_can_show():
    watcher, noise = Watcher(), np.random.default_rng(0).integers(0, 12, (10, 480, 640, 3), np.uint8)
    assert [watcher.see(Frame(dark), BLURRED, n / 10) for n, dark in enumerate(noise)][-1].settled


def test_the_sharpest_recent_frame_with_a_leaf_is_kept(leaves):
    watcher, frames = Watcher(), [Frame(leaves[0]) for _ in range(5)]
    shots = [(0.0, SPOT, 9), (1.4, SPOT, 3), (1.6, SPOT, 5), (1.8, BLURRED, 7), (2.0, SPOT, 1)]
    for frame, (now, diagnosis, sharpness) in zip(frames, shots, strict=True):
        view = watcher.see(frame, replace(diagnosis, sharpness=sharpness), now)
    assert view.sharpest is frames[2]


def test_hands_free_fires_once_for_each_steady_leaf_sure_or_not(leaves):
    watcher, trigger = Watcher(), HandsFree()
    waved = [(moved(leaves[2], 90 * (step % 2)), SPOT) for step in range(20)]
    walk = [(leaves[0], SPOT)] * 30 + [(leaves[1], BLURRED)] * 20 + waved + [(leaves[1], UNSURE)] * 30
    fired = [
        n for n, (photo, said) in enumerate(walk) if trigger.wants(watcher.see(Frame(photo), said, n / 8))
    ]
    assert fired == [7, 77]


def test_hands_free_tries_again_after_a_refusal(leaves):
    watcher, trigger, fired = Watcher(), HandsFree(), []
    for second in range(6):
        view = watcher.see(Frame(leaves[0]), SPOT, second)
        if trigger.wants(view):
            fired.append(second)
            if len(fired) == 1:
                trigger.try_again(view)
    assert fired == [1, 3]


def test_a_leaf_is_known_again_from_another_angle(leaves):
    seen = SeenLeaves()
    seen.add(np.zeros((1, 1, 3), np.uint8))
    seen.add(leaves[0])
    assert moved(leaves[0], 60, turn=35, zoom=1.25, light=0.8) in seen
    assert leaves[1] not in seen
    assert np.zeros_like(leaves[0]) not in seen
