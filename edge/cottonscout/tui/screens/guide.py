"""Each condition's signs, its look-alikes and how to confirm it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import OptionList

from cottonscout.logbook.wording import sureness
from cottonscout.manifest import ClassInfo
from cottonscout.tui.screens.page import BACK, Page
from cottonscout.tui.widgets.panel import Panel, Part, cell, lines, text


class GuideScreen(Page):
    HEADING = "Guide"
    HINT = "One photo cannot justify a spray: confirm, and use your region's thresholds."
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "", "Condition", key_display="↑↓"),
        Binding("space", "read_on", "Read on"),
        BACK,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._infos: list[ClassInfo] = []
        self._list, self._text = OptionList(markup=False), Panel()

    def compose_body(self) -> ComposeResult:
        with Horizontal(id="body"):
            yield self._list
            yield VerticalScroll(self._text, can_focus=False)

    def open_on(self, probabilities: dict[str, float], chosen: str | None = None) -> None:
        """The likeliest classes come first, so that an unsure leaf's candidates can be compared."""
        classes = self.session.bundle.manifest.classes
        self._infos = infos = sorted(classes, key=lambda info: -probabilities.get(info.name, 0))
        index = next((index for index, info in enumerate(infos) if info.name == chosen), 0)
        self._list.set_options(_prompt(info, probabilities.get(info.name, 0)) for info in infos)
        self._list.highlighted = index
        self._text.show(_article(infos[index]))
        self.open()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._text.show(_article(self._infos[event.option_index]))
        self.query_one(VerticalScroll).scroll_home()

    def action_read_on(self) -> None:
        page = self.query_one(VerticalScroll)
        (page.scroll_home if page.scroll_y >= page.max_scroll_y else page.scroll_page_down)()


def _prompt(info: ClassInfo, probability: float) -> Content:
    return text(cell(info.display_name, 21), f"{sureness(probability):>4}" if probability >= 0.01 else "")


def _article(info: ClassInfo) -> Content:
    evidence = {"weak": "The model's evidence is WEAK", "strong": "The model's evidence is strong"}
    sections = {
        "Signs": info.signs or "This model's bundle does not describe the class.",
        "Look-alikes": info.look_alikes,
        "How to confirm": info.confirm,
        evidence.get(info.evidence, "The model's evidence"): info.evidence_note
        or (info.evidence == "weak") * "Confirm it.",
    }
    rows: list[Part] = [(info.display_name.upper(), "bold")]
    for heading, words in sections.items():
        if words:
            rows += ["", (heading, "bold $accent"), words]
    return lines(*rows)
