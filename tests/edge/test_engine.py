from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from cottonscout import BundleError, Diagnoser, PhotoError
from cottonscout.bundle import Bundle
from cottonscout.drawn import draw_leaf
from cottonscout.masks import resize_mask


@pytest.fixture(scope="module", params=["fast", "careful"])
def diagnoser(request, make_bundle):
    return Diagnoser(make_bundle(), request.param, threads=1)


@pytest.mark.parametrize(
    ("leaf", "label", "severity"),
    [({}, "healthy", 0), ({"spot": 0.25}, "spot", pytest.approx(25, abs=2)), ({"wilt": 0.25}, "wilt", None)],
)
def test_names_the_class_and_gives_severity_only_where_area_counts(
    diagnoser, paint_leaf, leaf, label, severity
):
    diagnosis = diagnoser.diagnose(paint_leaf(**leaf))
    assert (diagnosis.verdict, diagnosis.label, diagnosis.severity_percent) == ("diagnosed", label, severity)
    assert sum(diagnosis.probabilities.values()) == pytest.approx(1)
    assert sum(diagnosis.stages_ms.values()) == pytest.approx(diagnosis.latency_ms)


def test_refusals_keep_their_probabilities_and_mask_but_name_nothing(diagnoser, paint_leaf):
    frames = {
        ("retake", "too_dark"): paint_leaf(spot=0.25) // 12,
        ("retake", "blurred"): np.full((480, 640, 3), (80, 200, 80), np.uint8),
        ("retake", "too_far"): paint_leaf(side=50),
        ("not_crop", None): paint_leaf(side=0),
    }
    for expected, frame in frames.items():
        diagnosis = diagnoser.diagnose(frame)
        assert (diagnosis.verdict, diagnosis.reason) == expected
        assert (diagnosis.label, diagnosis.severity_percent) == (None, None)
        assert list(diagnosis.probabilities) == ["healthy", "spot", "wilt"]
        assert diagnosis.mask is not None


def test_is_unsure_between_two_classes(diagnoser, paint_leaf):
    frame = paint_leaf(spot=0.25)
    frame[..., 2] = frame[..., 0]
    diagnosis = diagnoser.diagnose(frame)
    assert (diagnosis.verdict, diagnosis.reason) == ("unsure", "low_confidence")
    assert dict(diagnosis.candidates(2)) == pytest.approx({"spot": 0.5, "wilt": 0.5}, abs=0.01)


def test_judges_familiarity_by_the_likeliest_class(make_bundle, paint_leaf):
    diagnoser = Diagnoser(make_bundle(min_familiarity=0.5))
    assert diagnoser.diagnose(paint_leaf(wilt=0.25)).reason == "unfamiliar"
    assert diagnoser.diagnose(paint_leaf(spot=0.25)).label == "spot"


def test_applies_the_temperature(make_bundle, paint_leaf):
    diagnosis = Diagnoser(make_bundle(temperature=5.0)).diagnose(paint_leaf())
    assert diagnosis.confidence == pytest.approx(np.e / (np.e + 2))


def test_the_mask_lies_on_the_leaf_in_the_whole_frame(diagnoser, paint_leaf):
    frame = paint_leaf(spot=0.25, left=380, top=200)
    mask = resize_mask(diagnoser.diagnose(frame).mask, 640, 480)
    for found, true in ((mask > 0, frame[..., 1] > 150), (mask == 2, frame[..., 0] > 150)):
        assert (found & true).sum() / (found | true).sum() > 0.85


def test_careful_is_the_default_and_sees_only_the_largest_leaf(make_bundle, paint_leaf):
    frame = np.maximum(paint_leaf(), paint_leaf(spot=1, left=480, top=320, side=140))
    bundle = make_bundle()
    diagnosis = Diagnoser(bundle.folder).diagnose(frame)
    assert (diagnosis.tier, diagnosis.label) == ("careful", "healthy")
    assert Diagnoser(bundle.folder, "fast").diagnose(frame).label == "spot"


def test_a_model_with_only_logits_runs(make_bundle, paint_leaf):
    diagnosis = Diagnoser(make_bundle(outputs=["logits"])).diagnose(paint_leaf(spot=0.25))
    assert (diagnosis.label, diagnosis.mask, diagnosis.severity_percent) == ("spot", None, None)


def test_a_file_gives_the_answer_of_its_pixels(diagnoser, paint_leaf, tmp_path):
    frame, path = paint_leaf(spot=0.2, left=10, top=10, side=90, size=(160, 120)), tmp_path / "leaf.png"
    Image.fromarray(frame).save(path)
    from_file = diagnoser.diagnose(path)
    assert (from_file.source, from_file.probabilities) == (str(path), diagnoser.diagnose(frame).probabilities)


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 5000, 3), (5000, 2, 3), (31, 17, 3)])
def test_any_size_of_frame_gets_a_verdict(diagnoser, shape):
    assert diagnoser.diagnose(np.full(shape, (80, 200, 80), np.uint8)).verdict == "retake"


def test_takes_a_view_of_a_bgr_frame(diagnoser, paint_leaf):
    bgr = np.ascontiguousarray(paint_leaf(spot=0.25)[..., ::-1])
    assert diagnoser.diagnose(bgr[..., ::-1]).label == "spot"


@pytest.mark.parametrize(
    "frame",
    [
        np.zeros((9, 9, 3)),
        np.zeros((9, 9), np.uint8),
        np.zeros((9, 9, 4), np.uint8),
        np.zeros((0, 9, 3), np.uint8),
        None,
    ],
)
def test_refuses_what_is_no_rgb_frame(diagnoser, frame):
    with pytest.raises(PhotoError, match="height x width x 3"):
        diagnoser.diagnose(frame)


def test_threads_can_share_a_diagnoser(diagnoser, paint_leaf):
    frames = [paint_leaf(spot=0.25), paint_leaf(wilt=0.25), paint_leaf()] * 30
    with ThreadPoolExecutor(4) as pool:
        labels = [diagnosis.label for diagnosis in pool.map(diagnoser.diagnose, frames)]
    assert labels == ["spot", "wilt", "healthy"] * 30


def test_names_the_tiers_that_a_bundle_has(make_bundle):
    with pytest.raises(BundleError, match="no tier careful, only fast"):
        Diagnoser(make_bundle(tiers=["fast"]), "careful")


def test_refuses_a_manifest_that_does_not_fit_its_model(make_bundle, paint_leaf):
    bundle = make_bundle(tiers=["fast"])
    resized = {"fast": replace(bundle.manifest.tiers["fast"], input_size=32)}
    for change, cause in (
        ({"classes": bundle.manifest.classes[:2]}, "2 classes"),
        ({"tiers": resized}, "32 pixels"),
    ):
        with pytest.raises(BundleError, match=cause):
            Diagnoser(Bundle(bundle.folder, replace(bundle.manifest, **change))).diagnose(paint_leaf())


def test_a_model_that_gives_no_number_gives_no_diagnosis(make_bundle, paint_leaf):
    with pytest.raises(BundleError, match="not numbers"):
        Diagnoser(make_bundle(healthy_logit=np.nan)).diagnose(paint_leaf())


@pytest.mark.parametrize("tier", ["fast", "careful"])
def test_the_shipped_tiers_give_the_same_answer_on_any_thread_count(tier):
    frame = draw_leaf(0, "ringed").photo
    one, two = (Diagnoser(tier=tier, threads=threads).diagnose(frame) for threads in (1, 2))
    assert one.probabilities == pytest.approx(two.probabilities, abs=1e-3)
    assert one.mask.any()
