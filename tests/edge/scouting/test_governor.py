from hypothesis import given
from hypothesis import strategies as st

from cottonscout.bench.heat import Heat
from cottonscout.scouting.governor import Budgets, Governor, describe_change

BUDGETS = Budgets(frame_ms=50, capture_ms=1000)


def governor_with(fast=10, careful=500):
    return Governor(BUDGETS, {"fast": fast, "careful": careful})


def run_frames(governor, ms, count=15):
    for _ in range(count):
        governor.note_frame(ms)
    return governor.plan


def test_picks_the_best_tier_that_fits():
    assert governor_with(careful=999).plan.capture_tier == "careful"
    assert governor_with(careful=1001).plan.capture_tier == "fast"


def test_a_lone_tier_does_both_jobs_however_slow():
    plan = Governor(BUDGETS, {"careful": 2000}).plan
    assert (plan.capture_tier, plan.demoted, plan.shedding, plan.interval_s) == ("careful", False, "slow", 4)


def test_sheds_frames_when_the_device_slows_and_recovers_without_dithering():
    governor = governor_with()
    steady = run_frames(governor, 10)
    assert (steady.shedding, steady.interval_s) == (None, 0.04)
    assert run_frames(governor, 900, count=2) == steady
    slow = run_frames(governor, 100)
    assert (slow.shedding, slow.interval_s) == ("slow", 0.2)
    assert describe_change(steady, slow, BUDGETS) == ["A frame takes 100 ms of 50: 5 frames a second at most"]
    assert run_frames(governor, 48).shedding == "slow"
    assert run_frames(governor, 10) == steady
    assert describe_change(slow, steady, BUDGETS) == ["Recovered: 25 frames a second at most"]


def test_sheds_frames_from_80_degrees_until_75():
    governor, intervals = governor_with(), []
    for celsius in (78, 81, 78, 74, None):
        governor.note_heat(Heat(celsius))
        intervals.append(governor.plan.interval_s)
    assert intervals == [0.04, 0.12, 0.12, 0.04, 0.04]


def test_captures_lose_the_careful_tier_on_two_slow_runs_and_win_it_back():
    governor = governor_with()
    governor.note_best_tier(1500, now=100)
    assert governor.plan.capture_tier == "careful"
    governor.note_best_tier(1500, now=110)
    demoted = governor.plan
    assert demoted.capture_tier == "fast"
    assert [governor.wants_retry(now) for now in (120, 150)] == [False, True]
    governor.note_best_tier(600, now=150)
    assert governor.plan.capture_tier == "careful"
    assert not governor.wants_retry(1000)
    assert "again fits" in describe_change(demoted, governor.plan, BUDGETS)[0]


@given(st.lists(st.floats(0.1, 5000), min_size=1, max_size=40))
def test_any_past_is_forgotten_once_frames_are_quick(times):
    governor = governor_with()
    for ms in times:
        governor.note_frame(ms)
    assert run_frames(governor, 10) == governor_with().plan
