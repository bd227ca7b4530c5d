"""The main screen: the viewfinder, its verdict and the walk so far."""

import select
import time
from collections import deque
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message

from cottonscout.diagnosis import Diagnosis
from cottonscout.logbook import Kind
from cottonscout.scouting.notices import Notice
from cottonscout.scouting.reading import MOVING, Reading, read_out
from cottonscout.scouting.steadying import shows_leaf
from cottonscout.scouting.watcher import View
from cottonscout.tui.painting import with_mask
from cottonscout.tui.screens.benchmark import BenchmarkScreen
from cottonscout.tui.screens.explain import ExplainScreen
from cottonscout.tui.screens.field import choose_field
from cottonscout.tui.screens.guide import GuideScreen
from cottonscout.tui.screens.history import HistoryScreen
from cottonscout.tui.screens.page import Page
from cottonscout.tui.screens.summary import SummaryScreen
from cottonscout.tui.widgets.banner import Banner
from cottonscout.tui.widgets.candidates import Candidates
from cottonscout.tui.widgets.pace_line import PaceLine
from cottonscout.tui.widgets.panel import Panel, Part, lines, text
from cottonscout.tui.widgets.picture import Picture
from cottonscout.tui.widgets.walk_tally import WalkTally

TEXT_EVERY_S = 0.25
"""Figures that changed with every frame could not be read."""
RATE_WINDOW_S = 2.0
_STANDARD_OUTPUT = 1


class ViewChanged(Message, bubble=False):
    pass


class ScoutScreen(Page):
    HINT = "Leaf outlined in white; lesions in pink, marked x."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "capture('sample')", "Sample"),
        Binding("x", "capture('spot_check')", "Spot check"),
        Binding("a", "switch_hands_free", "Auto"),
        Binding("u", "undo", "Undo"),
        Binding("e", "explain", "Explain"),
        Binding("g", "guide", "Guide"),
        Binding("f", "field", "Field"),
        Binding("h", "history", "History"),
        Binding("s", "summary", "Summary"),
        Binding("b", "benchmark", "Benchmark"),
        Binding("t", "app.switch_theme", "Theme"),
        Binding("question_mark", "app.help", "Help", key_display="?"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._banner, self._picture, self._fault = Banner(), Picture(), Panel(id="camera-fault")
        self._candidates, self._tally, self._pace = Candidates(), WalkTally(), PaceLine()
        self._view: View | None = None
        self._view_is_due = False
        self._shown_at: deque[float] = deque(maxlen=200)

    def compose_body(self) -> ComposeResult:
        yield self._banner
        with Horizontal(id="body"):
            yield self._picture
            yield self._fault
            with Vertical(id="side"):
                yield self._candidates
                yield self._tally
        yield self._pace

    def on_mount(self) -> None:
        self.session.on_view = self._announce_view
        self.set_interval(TEXT_EVERY_S, self._show_text)
        self.call_after_refresh(self.on_view_changed)

    def on_screen_suspend(self) -> None:
        self.session.viewfinder.pause(True)

    def on_screen_resume(self) -> None:
        self._shown_at.clear()
        self.session.viewfinder.pause(False)

    def hear(self, notice: Notice) -> None:
        super().hear(notice)
        self._show_text()

    def _announce_view(self) -> None:
        # One at a time: frames that queued up would make a key wait behind them.
        if not self._view_is_due:
            self._view_is_due = True
            self.post_message(ViewChanged())

    def on_view_changed(self) -> None:
        self._view_is_due = False
        view, last = self.session.viewfinder.view, self._view
        if view and not self.app.is_headless and not _terminal_keeps_up():
            return
        self._view = view
        if view:
            mask = view.diagnosis.mask if shows_leaf(view.diagnosis) else None
            self._picture.show(view.frame.pixels, partial(with_mask, view.frame.pixels, mask))
            self._shown_at.append(time.monotonic())
        if not (view and last) or view.aim.scene != last.aim.scene:
            self._show_text()

    def _shown_diagnosis(self) -> tuple[Diagnosis | None, bool]:
        """The answer for the leaf in view, and whether it is the saved one."""
        if view := self._view:
            if capture := self.session.shown_capture(view):
                return capture.diagnosis, True
            if view.settled:
                return view.diagnosis, False
        return None, False

    def _show_text(self) -> None:
        if not self.is_active:
            return
        session, manifest = self.session, self.session.bundle.manifest
        fault = session.viewfinder.fault
        diagnosis, saved = self._shown_diagnosis()
        if diagnosis:
            reading = read_out(diagnosis, manifest)
            self._banner.show(replace(reading, detail=f"SAVED · {reading.detail}") if saved else reading)
        elif self._view:
            self._banner.show(MOVING)
        else:
            self._banner.show(
                Reading("No camera", "No camera: trying again")
                if fault
                else Reading("", "Waiting for the camera")
            )
        if not self._view:
            self._picture.clear()
        self._picture.display, self._fault.display = not fault, bool(fault)
        self._fault.show(lines(fault or "", "", ("History and summary work meanwhile.", "$faint")))
        self._candidates.show_diagnosis(
            diagnosis if diagnosis and shows_leaf(diagnosis) else None, manifest, saved
        )
        self._tally.show_tally(session.recorder.tally)
        self._pace.show_plan(session.governor.plan, session.governor.budgets, self._rate(), session.heat)
        self.title_bar.show(
            f"cottonscout · {session.recorder.tally.field or 'no field'}", text(*self._state())
        )

    def _rate(self) -> float:
        recent = [at for at in self._shown_at if at > time.monotonic() - RATE_WINDOW_S]
        return (len(recent) - 1) / (recent[-1] - recent[0]) if len(recent) > 1 else 0.0

    def _state(self) -> list[Part]:
        session = self.session
        state: list[Part] = [(" AUTO ", "bold reverse"), " "] if session.hands_free else []
        if self.scout_app.demo:
            return [*state, "DEMO: drawn leaves, not your log"]
        camera = session.feed.name[:30] if session.feed else ""
        if self.scout_app.live:
            position = "GPS fix" if session.locate().position else "no GPS"
            return [*state, f"{camera} · {position}" if camera else position]
        return [*state, f"Replay of {camera}" if camera else ""]

    def action_capture(self, kind: Kind) -> None:
        self.session.capture(kind)

    def action_undo(self) -> None:
        self.session.undo()

    def action_switch_hands_free(self) -> None:
        self.session.hands_free = on = not self.session.hands_free
        self.hear(
            Notice("Auto is on: each leaf that you hold steady is saved as a sample" if on else "Auto is off")
        )

    def action_explain(self) -> None:
        diagnosis, _ = self._shown_diagnosis()
        if not (self._view and diagnosis and shows_leaf(diagnosis)):
            self.hear(Notice("No leaf in view to explain. For a saved leaf, press h, then e."))
            return
        capture = self.session.shown_capture(self._view)
        frame = (capture.view if capture else self._view).sharpest
        self.app.push_screen(
            ExplainScreen(frame.pixels, diagnosis.likeliest, diagnosis.tier, diagnosis.model)
        )

    def action_guide(self) -> None:
        diagnosis, _ = self._shown_diagnosis()
        likely = diagnosis.probabilities if diagnosis and shows_leaf(diagnosis) else {}
        self.app.get_screen("guide", GuideScreen).open_on(likely)

    def action_field(self) -> None:
        self.load(self.session.log.fields, partial(choose_field, self))

    def action_history(self) -> None:
        self.app.get_screen("history", HistoryScreen).open()

    def action_summary(self) -> None:
        self.app.get_screen("summary", SummaryScreen).open()

    def action_benchmark(self) -> None:
        self.app.push_screen(BenchmarkScreen())


def _terminal_keeps_up() -> bool:
    """False while a slow link still has earlier frames to carry; more would only make it lag."""
    return bool(select.select([], [_STANDARD_OUTPUT], [], 0)[1])
