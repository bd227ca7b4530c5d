import sys
import threading

import pytest

from cottonscout.camera import CameraError, Frame
from cottonscout.scouting.governor import Budgets
from cottonscout.settings import load_settings
from cottonscout.tui.app import ScoutApp

AWKWARD = "[red]=1+1 <b>[/x]"


@pytest.fixture
def run(scouting):
    def start(field="North", size=(80, 24)):
        scouting.session.governor.budgets = Budgets(125, 60_000)  # Fewer frames, quicker tests.
        return ScoutApp(scouting.session, lambda: scouting.start(field)).run_test(size=size)

    return start


def type_in(pilot, words):
    pilot.app.screen.query_one("Input").value = words


async def test_capture_correct_note_delete_undo_and_report(run, scouting, see, home):
    async with run(AWKWARD) as pilot:
        assert AWKWARD in await see(pilot, "Spot ·")
        await pilot.press("space")
        assert "1 sample" in await see(pilot, "Saved sample: Spot")
        await pilot.press("h")
        assert AWKWARD in await see(pilot, "Model: Spot")
        await pilot.press("c", "up", "enter")
        await see(pilot, "Name the condition")
        type_in(pilot, "Jassid")
        await pilot.press("enter")
        await see(pilot, "Corrected to Jassid")
        await pilot.press("u")
        await see(pilot, "it is Spot again")
        await pilot.press("c", "up", "up", "enter")
        await see(pilot, "Corrected to Wilt")
        await pilot.press("n")
        type_in(pilot, AWKWARD)
        await pilot.press("q", "enter")
        await see(pilot, "Note: ")
        await pilot.press("d")
        await see(pilot, "No leaves yet")
        await pilot.press("c", "u")
        await see(pilot, "Note: ")
        await pilot.press("escape", "s")
        assert AWKWARD in await see(pilot, "1 of 1 leaf sampled affected")
        await pilot.press("r")
        await see(pilot, "Report written")
        await pilot.press("q")
    [record] = scouting.log.records()
    assert (record.label, record.answer.label) == ("wilt", "spot")
    assert AWKWARD in record.note and "q" in record.note
    assert "Wilt" in next(home.glob("reports/*.html")).read_text(encoding="utf-8")


async def test_leaves_saved_before_the_field_was_named_can_join_it(run, scouting, see):
    async with run(field=None) as pilot:
        await see(pilot, "Spot ·")
        await pilot.press("space")
        await see(pilot, "1 leaf saved")
        await pilot.press("f")
        await see(pilot, "Type the field's name")
        type_in(pilot, "East")
        await pilot.press("enter")
        await see(pilot, "From this field?")
        await pilot.press("enter")
        await see(pilot, "1 sample")
        await pilot.press("f")
        await see(pilot, "Start a new walk")
        await pilot.press("down", "enter")
        await see(pilot, "No leaves yet")
    assert [record.field for record in scouting.log.records()] == ["East"]


async def test_hints_weak_evidence_and_a_camera_that_comes_back(run, scouting, see, paint_leaf):
    async with run() as pilot:
        for shown, words in [
            (Frame(paint_leaf() // 10), "Too dark"),
            (Frame(paint_leaf(side=60)), "move closer"),
            (CameraError("Plug [b]it in"), "Plug [b]it in"),
            (Frame(paint_leaf(wilt=0.2)), "WEAK EVIDENCE"),
        ]:
            scouting.camera.shown = shown
            await see(pilot, words)
        await pilot.press("g")
        await see(pilot, "Seen on few photos.")
        scouting.camera.shown = Frame(paint_leaf(spot=0.2))
        await pilot.press("escape")
        await see(pilot, "Spot ·")
        await pilot.press("g")
        await see(pilot, "Yellow patches.")
        await pilot.press("down")
        await see(pilot, "Green all over.")


async def test_keys_are_answered_while_a_capture_is_stuck_in_the_model(run, scouting, see, monkeypatch):
    careful, release = scouting.session.tiers["careful"], threading.Event()
    diagnose = careful.diagnose
    monkeypatch.setattr(careful, "diagnose", lambda frame: release.wait(60) and diagnose(frame))
    async with run() as pilot:
        await see(pilot, "Spot ·")
        await pilot.press("space", "t", "question_mark")
        await see(pilot, "Walk the field")
        assert (scouting.log.count(), pilot.app.theme) == (0, "sunlight")
        release.set()
        await see(pilot, "Saved sample")
    scouting.session.stop()
    assert load_settings().theme == "sunlight"


async def test_explains_the_recorded_class(run, see):
    pytest.importorskip("lime")
    async with run() as pilot:
        await see(pilot, "Spot ·")
        await pilot.press("space")
        await see(pilot, "Saved")
        await pilot.press("h")
        await see(pilot, "Model:")
        await pilot.press("e")
        shown = await see(pilot, "for this class")
        assert "Spot" in shown and "+++" in shown


async def test_an_explanation_shows_progress_and_escape_cancels_it(run, see, monkeypatch):
    cancelled = threading.Event()

    class EndlessExplainer:
        def __init__(self, diagnoser):
            pass

        def explain(self, frame, class_name, progress, cancel):
            progress(0.4)
            if cancel.wait(60):
                cancelled.set()

    monkeypatch.setattr("cottonscout.tui.screens.explain.Explainer", EndlessExplainer)
    async with run() as pilot:
        await see(pilot, "Spot ·")
        await pilot.press("e")
        await see(pilot, "40%")
        await pilot.press("escape")
        await see(pilot, "This walk")
        await pilot.pause()
        assert cancelled.wait(5)


async def test_without_lime_it_says_how_to_get_it(run, see, monkeypatch):
    monkeypatch.setitem(sys.modules, "lime", None)
    async with run() as pilot:
        await see(pilot, "Spot ·")
        await pilot.press("e")
        await see(pilot, "'.[explain]'")


async def test_the_benchmark_times_both_tiers(run, scouting, see, monkeypatch):
    monkeypatch.setattr("cottonscout.tui.screens.benchmark.SECONDS_PER_TIER", 0.01)
    async with run() as pilot:
        await pilot.press("b")
        shown = await see(pilot, scouting.session.bundle.id)
        rows = [line.split() for line in shown.splitlines() if "tflite" in line and "met" in line]
        assert [(row[0], float(row[4]) > 0) for row in rows] == [("fast", True), ("careful", True)]


async def test_a_tiny_terminal_breaks_no_screen(run, see):
    async with run(size=(20, 6)) as pilot:
        await pilot.press("space", "h", "escape", "s", "escape", "g", "escape")
        await pilot.resize_terminal(80, 24)
        await see(pilot, "Likeliest")
