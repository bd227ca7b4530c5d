import threading
from datetime import datetime, timezone

import pytest
from PIL import Image

from cottonscout.bench.heat import Heat
from cottonscout.camera import CameraError, Frame
from cottonscout.position import Fix, Position, clock_fix
from cottonscout.scouting.recorder import Recorder


@pytest.fixture
def walk(scouting, wait_until):
    """The started session, with ways to show it a frame and to wait for what it says."""

    def show(frame):
        scouting.camera.shown = frame
        wait_until(lambda: (view := scouting.session.viewfinder.view) and view.sharpest is frame)

    def hear(words):
        notice = wait_until(lambda: next((told for told in scouting.notices if words in told.text), None))
        scouting.notices.clear()
        return notice

    scouting.show, scouting.hear = show, hear
    scouting.start()
    show(scouting.camera.shown)
    return scouting


def test_a_capture_is_in_the_log_and_the_tally_when_it_is_announced_and_can_be_undone(walk):
    session = walk.session
    session.locate = lambda: Fix(datetime.now(timezone.utc), "gps", Position(21.1, 79.0, "gps"))
    session.capture("sample")
    walk.hear("Saved sample: Spot")
    [record] = walk.log.records()
    assert (record.field, record.scout, record.answer.tier) == ("North", "Scout 1", "careful")
    assert (record.answer.model, record.position.latitude) == (session.bundle.id, 21.1)
    assert record.severity_percent == pytest.approx(10, abs=2)
    session.capture("spot_check")
    walk.hear("Saved spot check")
    assert (session.recorder.tally.summary.samples, session.recorder.tally.summary.spot_checks) == (1, 1)
    for left in (1, 0):
        session.undo()
        walk.hear("Undone")
        assert walk.log.count() == left
    session.undo()
    walk.hear("Nothing to undo")


def test_a_capture_over_budget_is_answered_by_the_fast_tier_and_says_so(walk):
    for _ in range(2):
        walk.session.governor.note_best_tier(10**6, now=10**12)
    walk.session.capture("sample")
    walk.hear("Saved")
    assert next(walk.log.records()).answer.tier == "fast"


def test_heat_is_acted_on_and_announced(walk, monkeypatch):
    monkeypatch.setattr("cottonscout.scouting.session.read_heat", lambda: Heat(83))
    walk.hear("The device is hot")
    assert "hot" in walk.session.adjustments[-1][1]


def test_hands_free_counts_a_leaf_once_even_after_looking_away(walk, paint_leaf):
    first, second = walk.camera.shown, Frame(paint_leaf(left=330, top=200, seed=1))
    walk.session.hands_free = True
    assert walk.hear("Saved sample: Spot").chime
    walk.session.capture("spot_check")
    walk.hear("now a spot check")
    walk.show(second)
    walk.hear("Saved sample: Healthy")
    walk.show(first)
    walk.hear("captured a moment ago")
    assert [(record.label, record.kind) for record in walk.log.records()] == [
        ("spot", "spot_check"),
        ("healthy", "sample"),
    ]
    walk.show(Frame(second.pixels, lap=1))
    walk.hear("Auto is off")


def test_a_refused_frame_counts_for_nothing(walk, paint_leaf):
    walk.show(Frame(paint_leaf(left=330, top=200) // 10))
    walk.session.capture("sample")
    walk.hear("not counted. Too dark")
    assert walk.session.recorder.tally.summary.samples == 0


def test_a_replayed_photo_is_one_record_and_undo_leaves_it_alone(walk, paint_leaf, tmp_path):
    pixels = paint_leaf(seed=3)
    Image.fromarray(pixels).save(tmp_path / "a.jpg")
    walk.show(Frame(pixels, tmp_path / "a.jpg"))
    for act, words, count in [
        (lambda: walk.session.capture("sample"), "Saved", 1),
        (lambda: walk.session.capture("sample"), "in the log already", 1),
        (walk.session.undo, "Undone", 0),
        (lambda: walk.session.capture("spot_check"), "Saved spot check", 1),
    ]:
        act()
        walk.hear(words)
        assert walk.log.count() == count
    assert next(walk.log.records()).kind == "spot_check"


def test_no_stale_frame_is_saved_while_the_camera_is_away(walk, wait_until):
    frame, walk.camera.shown = walk.camera.shown, CameraError("Plug it in")
    wait_until(lambda: walk.session.viewfinder.fault == "Plug it in")
    walk.session.capture("sample")
    walk.hear("Nothing saved")
    walk.show(frame)
    assert (walk.session.viewfinder.fault, walk.log.count()) == (None, 0)


def test_a_log_that_cannot_be_written_is_a_fault_that_the_session_survives(walk):
    walk.log.tables.run("PRAGMA query_only = ON")
    walk.session.capture("sample")
    assert walk.hear("NOT SAVED").tone == "fault"
    walk.log.tables.run("PRAGMA query_only = OFF")
    walk.session.capture("sample")
    walk.hear("Saved sample")


def test_a_held_key_saves_once_and_stopping_waits_for_it(walk):
    disk = threading.Event()
    walk.session.submit(lambda: disk.wait() and None)
    for _ in range(20):
        walk.session.capture("sample")
    disk.set()
    walk.session.stop()
    assert walk.log.count() == 1


def test_the_field_comes_back_after_a_power_cut_but_not_after_quitting(walk):
    def restarted():
        recorder = Recorder(walk.log, walk.session.bundle, walk.session.settings, clock_fix)
        recorder.begin(None)
        recorder.recount()
        return recorder.tally

    walk.session.capture("sample")
    walk.hear("Saved")
    assert (restarted().field, restarted().summary.samples) == ("North", 1)
    walk.session.stop()
    assert restarted().field is None
