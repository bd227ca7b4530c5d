"""Times each tier on this device, and shows what the governor has made of it."""

import time
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.worker import get_current_worker

from cottonscout.bench.device import describe_device
from cottonscout.bench.timing import Timing, timed_frames
from cottonscout.manifest import TierName
from cottonscout.tui.screens.page import BACK, Page
from cottonscout.tui.widgets.panel import Panel, Part, lines
from cottonscout.tui.widgets.table import table

SECONDS_PER_TIER = 1.5
_HEADINGS = (
    "Tier",
    "Backend",
    "Threads",
    "p50 ms",
    "p90 ms",
    "p99 ms",
    "Frames/s",
    "Frame\nbudget",
    "Capture\nbudget",
)


class BenchmarkScreen(Page):
    HEADING = "Benchmark"
    HINT = "`cottonscout bench` measures more, and compares devices."
    BINDINGS: ClassVar[list[BindingType]] = [Binding("r", "measure", "Measure again"), BACK]

    def __init__(self) -> None:
        super().__init__()
        self._panel = Panel()
        self._device = ""
        self._timings: dict[TierName, Timing] = {}

    def compose_body(self) -> ComposeResult:
        yield VerticalScroll(self._panel, id="body", classes="article")

    def on_mount(self) -> None:
        self.action_measure()

    def action_measure(self) -> None:
        self._timings = {}
        self._show()
        self._measure(self._timings)

    @work(thread=True, exclusive=True, name="benchmark")
    def _measure(self, timings: dict[TierName, Timing]) -> None:
        worker, governor = get_current_worker(), self.session.governor
        self._device = str(describe_device())
        for name, diagnoser in self.session.tiers.items():
            self.call_later(self._show)
            frames = []
            for frame in timed_frames(diagnoser, SECONDS_PER_TIER):
                if worker.is_cancelled:
                    return
                frames.append(frame)
            timings[name] = Timing.of_frames(frames)
            if name == governor.best_tier:
                governor.note_best_tier(timings[name].p50_ms, time.monotonic())
        self.call_later(self._show)

    def _show(self) -> None:
        session = self.session
        plan, budgets = session.governor.plan, session.governor.budgets
        done = len(self._timings) == len(session.tiers)
        self.title_bar.show(self.HEADING, session.bundle.id if done else "Measuring...")
        rows: list[Part] = [
            self._device,
            f"Heat: {session.heat}",
            "",
            table(_HEADINGS, [self._row(name) for name in session.tiers], self.app.size.width - 3),
            ("From a 640x480 frame to a diagnosis. A budget is met if p90 is within it.", "$faint"),
            "",
            ("The plan", "bold $accent"),
            f"Frames: {session.governor.frame_tier}, up to {1 / plan.interval_s:.0f} a second; "
            f"budget {budgets.frame_ms:g} ms",
            f"Captures: {plan.capture_tier}; budget {budgets.capture_ms:g} ms",
            "",
            ("Changes to the plan", "bold $accent"),
        ]
        changes = [f"{at:%H:%M:%S}  {change}" for at, change in reversed(session.adjustments.copy())]
        self._panel.show(lines(*rows, *(changes or ["None"])))

    def _row(self, name: TierName) -> list[str]:
        diagnoser, budgets = self.session.tiers[name], self.session.governor.budgets
        row = [name, diagnoser.backend, str(diagnoser.threads)]
        if (timing := self._timings.get(name)) is None:
            return row + ["..."] * (len(_HEADINGS) - len(row))
        row += [f"{figure:.1f}" for figure in (timing.p50_ms, timing.p90_ms, timing.p99_ms, timing.fps)]
        return row + [
            "met" if timing.meets(ms) else "missed" for ms in (budgets.frame_ms, budgets.capture_ms)
        ]
