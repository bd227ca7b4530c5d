"""How to scout, and every key."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll

from cottonscout.tui.screens.page import BACK, Page
from cottonscout.tui.widgets.panel import Panel, lines, text

_METHOD = (
    "Walk the field and stop at set paces. At each stop take the same leaf of the nearest plants, sick or "
    "not, for 20 to 40 plants in all. Fill the picture with one leaf, and hold still."
)
KEYS = {
    "space": "Save a routine sample, from the sharpest frame of the last second",
    "x": "Save a spot check: a leaf that caught your eye. It is no sample",
    "a": "Auto: hands-free. Each leaf that you hold steady is saved once",
    "u": "Undo the last capture or change",
    "e": "Explain: which parts of the leaf speak for and against the class",
    "g": "Guide: signs, look-alikes and how to confirm",
    "f": "Choose or rename the field, or start a new walk",
    "h": "History: see, correct and annotate saved leaves",
    "s": "Summary of the field, and its report",
    "b": "Benchmark this device against the latency budgets",
    "t": "Switch between the dark and the sunlight theme",
    "q": "Quit. What is shown as saved is on the disk already",
}


class HelpScreen(Page):
    HEADING = "Help"
    BINDINGS: ClassVar[list[BindingType]] = [BACK]

    def compose_body(self) -> ComposeResult:
        keys = (text((f"{key:>5}  ", "bold $accent"), meaning) for key, meaning in KEYS.items())
        yield VerticalScroll(Panel(lines(_METHOD, "", *keys)), id="body", classes="article")
