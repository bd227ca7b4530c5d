"""Each screen, from made-up answers at a fixed time. After a change, look, then pass --snapshot-update."""

import itertools
import uuid
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from cottonscout.bundle import Bundle
from cottonscout.camera import Frame
from cottonscout.diagnosis import Diagnosis
from cottonscout.position import Fix, Position
from cottonscout.scouting.aim import Aim
from cottonscout.scouting.recorder import Recorder
from cottonscout.scouting.watcher import View
from cottonscout.tui.app import ScoutApp

MODEL = "colours@00000000"
TODAY = datetime(2026, 8, 10, 9, 30, tzinfo=timezone.utc)


def answer(label, severity=None):
    mask = np.zeros((12, 16), np.uint8)
    mask[2:10, 3:13], mask[4:7, 5:8] = 1, 2
    others = {"healthy": 0.02, "spot": 0.04, "wilt": 0.01}
    probabilities = others | {label: 0.95} if label else {"healthy": 0.4, "spot": 0.5, "wilt": 0.1}
    return Diagnosis(
        "diagnosed" if label else "unsure", probabilities, severity, "fast", MODEL, 2.0, mask=mask
    )


@pytest.fixture
def app(scouting, monkeypatch):
    numbers = itertools.count(1)
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=next(numbers) << 96))
    monkeypatch.setattr(Bundle, "id", MODEL)
    session, frame = scouting.session, Frame(np.full((48, 64, 3), 128, np.uint8))
    session.recorder = recorder = Recorder(
        scouting.log, session.bundle, session.settings, lambda: Fix(TODAY, "gps")
    )
    recorder.set_field("North [red]")
    last_week = [answer("healthy", 0), answer("healthy", 0), answer("spot", 4)]
    today = [answer("healthy", 0), answer("wilt"), answer(None), answer("spot", 8), answer("spot", 22)]
    for days, answers in ((7, last_week), (0, today)):
        for minute, diagnosis in enumerate(answers):
            fix = Fix(TODAY - timedelta(days, minutes=9 - minute), "gps", Position(21.1, 79.05, "gps"))
            recorder.save(diagnosis, frame, fix, "sample", asked=True)
    recorder.recount()
    session.viewfinder.view = View(frame, answer("spot", 11), Aim(1, 2, 2), frame)
    return lambda: ScoutApp(session, start=lambda: None)


@pytest.mark.parametrize(
    "keys, words, size, colours",
    [
        pytest.param("", "95% sure", (80, 24), "truecolor", id="scout"),
        pytest.param("", "95% sure", (130, 42), "truecolor", id="large"),
        pytest.param("", "95% sure", (80, 24), "standard", id="console"),
        pytest.param("t", "95% sure", (80, 24), "truecolor", id="sunlight"),
        pytest.param("h", "Model:", (80, 24), "truecolor", id="history"),
        pytest.param("s", "by walk", (80, 24), "truecolor", id="summary"),
        pytest.param("g", "Yellow patches", (80, 24), "truecolor", id="guide"),
    ],
)
def test_screen(snap_compare, app, see, monkeypatch, keys, words, size, colours):
    monkeypatch.setattr("textual.constants.COLOR_SYSTEM", colours)

    async def open_it(pilot):
        await see(pilot, "95% sure")
        await pilot.press(*keys)
        await see(pilot, words)

    assert snap_compare(app(), terminal_size=size, run_before=open_it)
