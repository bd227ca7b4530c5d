"""A question that is answered from a list, by typing, or either."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input, OptionList

from cottonscout.text import one_line
from cottonscout.tui.screens.page import Page
from cottonscout.tui.widgets.panel import Panel, text

Choice = tuple[str, Callable[[], object]]


class ChooseScreen(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "Accept", priority=True),
        Binding("up", "move(-1)", priority=True),
        Binding("down", "move(1)", priority=True),
        Binding("escape", "app.pop_screen", "Cancel", key_display="esc"),
    ]

    def __init__(
        self,
        heading: str,
        question: str,
        choices: Sequence[Choice] = (),
        on_typed: Callable[[str], object] | None = None,
        typed: str = "",
        beside: Widget | None = None,
    ) -> None:
        super().__init__()
        self._heading, self._question, self._choices, self._beside = heading, question, choices, beside
        self._on_typed = on_typed
        self._input = Input(one_line(typed), select_on_focus=False)
        self._input.cursor_blink = False
        self._list = OptionList(*(text(label) for label, _ in choices), markup=False)

    def compose_body(self) -> ComposeResult:
        with Horizontal(id="body"):
            with Vertical(id="question"):
                yield Panel(self._question)
                if self._on_typed:
                    yield self._input
                if self._choices:
                    yield self._list
            if self._beside:
                yield self._beside

    def on_mount(self) -> None:
        self.title_bar.show(self._heading)
        self._list.highlighted = None if self._on_typed else 0

    def on_input_changed(self) -> None:
        self._list.highlighted = None

    def on_option_list_option_selected(self) -> None:
        self.action_accept()

    def action_move(self, step: int) -> None:
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    def action_accept(self) -> None:
        self.app.pop_screen()
        if self._list.highlighted is not None:
            self._choices[self._list.highlighted][1]()
        elif self._on_typed:
            self._on_typed(self._input.value)
