import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottonscout.diagnosis import ADVICE
from cottonscout.manifest import Calibration
from cottonscout.quality import Quality
from cottonscout.verdict import Evidence, decide, softmax

BARS = Calibration(min_confidence=0.8, min_healthy_confidence=0.95, min_familiarity=0.5)
GOOD = Evidence(0.9, False, Quality(120, 0.3), leaf_share=0.4, presence=0.9, familiarity=0.7)


@pytest.mark.parametrize(
    ("change", "verdict", "reason"),
    [
        ({}, "diagnosed", None),
        ({"leaf_share": None, "presence": None, "familiarity": None}, "diagnosed", None),
        ({"confidence": 0.8}, "diagnosed", None),
        ({"confidence": 0.79}, "unsure", "low_confidence"),
        ({"healthy": True}, "unsure", "low_confidence"),
        ({"healthy": True, "confidence": 0.96}, "diagnosed", None),
        ({"familiarity": 0.4}, "unsure", "unfamiliar"),
        ({"leaf_share": 0.001}, "retake", "too_far"),
        ({"presence": 0.1}, "not_crop", None),
        ({"presence": 0.1, "leaf_share": 0.0}, "not_crop", None),
        ({"presence": 0.1, "quality": Quality(5, 0.3)}, "retake", "too_dark"),
        ({"presence": 0.1, "quality": Quality(120, 0.001)}, "retake", "blurred"),
    ],
)
def test_the_verdict(change, verdict, reason):
    assert decide(GOOD._replace(**change), BARS) == (verdict, reason)
    assert reason is None or ADVICE[reason]


@given(st.lists(st.floats(-1e4, 1e4), min_size=2, max_size=20), st.floats(0.05, 20))
def test_softmax_gives_probabilities_in_the_order_of_the_logits(logits, temperature):
    probabilities = softmax(logits, temperature)
    assert sum(probabilities) == pytest.approx(1)
    ordered = [probability for _, probability in sorted(zip(logits, probabilities, strict=True))]
    assert ordered == sorted(ordered)
