import asyncio
import time

import pytest


@pytest.fixture(autouse=True)
def colours(monkeypatch):
    """Whatever the terminal that runs the tests can do."""
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("textual.constants.COLOR_SYSTEM", "truecolor")


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


@pytest.fixture
def see():
    """Waits for words to be on the screen, and returns all of it."""

    async def wait(pilot, words):
        deadline = time.monotonic() + 40
        while words not in (shown := screen_text(pilot.app)):
            assert time.monotonic() < deadline, f"{words!r} is not on the screen:\n{shown}"
            await asyncio.sleep(0.03)
        return shown

    return wait
