"""The top line: where you are, and the state that you must not miss."""

from textual.app import ComposeResult
from textual.containers import Horizontal

from cottonscout.tui.widgets.panel import Panel, Part


class TitleBar(Horizontal):
    def __init__(self, title: str) -> None:
        super().__init__()
        self._title, self._state = Panel(title, "title"), Panel(id="state")

    def compose(self) -> ComposeResult:
        yield self._title
        yield self._state

    def show(self, title: Part, state: Part = "") -> None:
        self._title.show(title, layout=False)
        self._state.show(state)
