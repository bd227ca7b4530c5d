import sys
import threading

import cv2
import numpy as np
import pytest

from cottonscout import CottonscoutError, Diagnoser
from cottonscout.errors import MissingExtraError
from cottonscout.explain import AGAINST, FOR, CancelledError, Explainer, overlay

pytest.importorskip("lime")


@pytest.fixture(scope="module", params=["fast", "careful"])
def explainer(request, make_bundle):
    return Explainer(Diagnoser(make_bundle(), request.param, threads=1))


def evidence_map(explanation, frame):
    evidence = np.zeros(frame.shape[:2])
    part = evidence[explanation.region.slices(frame.shape)]
    weights = explanation.weights[explanation.superpixels]
    part[:] = cv2.resize(weights, part.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return evidence


@pytest.mark.parametrize(("name", "for_channel", "against_channel"), [("spot", 0, 2), ("wilt", 2, 0)])
def test_finds_the_evidence_for_and_against_the_class_asked(
    explainer, paint_leaf, name, for_channel, against_channel
):
    frame = paint_leaf(spot=0.12, wilt=0.08)
    explanation = explainer.explain(frame, name)
    evidence = evidence_map(explanation, frame)
    assert frame[..., for_channel][evidence == evidence.max()].mean() > 150
    assert frame[..., against_channel][evidence == evidence.min()].mean() > 150
    assert name.capitalize() in explanation.caption and explanation.tier in explanation.caption


def test_the_overlay_marks_only_the_leaf_and_is_the_same_every_time(explainer, paint_leaf):
    frame = paint_leaf(spot=0.22, wilt=0.2, left=300, top=200)
    first, again = (overlay(frame, explainer.explain(frame)) for _ in range(2))
    assert np.array_equal(first, again)
    rows, columns = np.nonzero(np.ptp(first, axis=-1) > 60)
    assert rows.min() > 185 and rows.max() < 455 and columns.min() > 285 and columns.max() < 555
    assert (
        np.argwhere((first == FOR).all(-1))[:, 0].mean()
        < 320
        < np.argwhere((first == AGAINST).all(-1))[:, 0].mean()
    )


def test_a_hole_in_the_leaf_can_be_the_evidence(explainer, paint_leaf):
    frame = paint_leaf()
    frame[150:210, 170:230] = 200, 80, 80
    evidence = evidence_map(explainer.explain(frame, "spot"), frame)
    assert evidence[150:210, 170:230].max() == evidence.max() > 0


@pytest.mark.parametrize("shape", [(480, 640), (1, 1), (3, 900)])
def test_a_frame_with_nothing_to_go_on_gets_no_marks(explainer, shape):
    frame = np.full((*shape, 3), 80, np.uint8)
    assert np.array_equal(overlay(frame, explainer.explain(frame)), frame)


def test_progress_rises_to_the_end_and_cancel_stops_at_once(explainer, paint_leaf):
    shares, cancel = [], threading.Event()
    explainer.explain(paint_leaf(), progress=shares.append)
    assert shares == sorted(shares) and shares[0] < 0.1 and shares[-1] == 1
    shares.clear()
    with pytest.raises(CancelledError):
        explainer.explain(
            paint_leaf(), progress=lambda share: (shares.append(share), cancel.set()), cancel=cancel
        )
    assert len(shares) == 1


def test_refuses_a_class_that_the_model_lacks(explainer, paint_leaf):
    with pytest.raises(CottonscoutError, match="no class 'rust'"):
        explainer.explain(paint_leaf(), "rust")


def test_says_how_to_get_the_extra(make_bundle, monkeypatch):
    monkeypatch.setitem(sys.modules, "lime", None)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[explain\]"):
        Explainer(Diagnoser(make_bundle()))
