"""The keys of a page, along the bottom."""

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from cottonscout.tui.widgets.panel import lines, text

_GAP = "  "


class KeyBar(Widget):
    """Lighter than Textual's footer, which mounts a widget for each key, and it wraps when narrow."""

    def __init__(self, bindings: list[Binding]) -> None:
        super().__init__()
        self.auto_links = False
        self._labels = [
            text((binding.key_display or binding.key, "bold $key"), f" {binding.description}").stylize(
                f"@click=app.simulate_key('{binding.key.split(',')[0]}')"
            )
            for binding in bindings
            if binding.description
        ]

    def _rows(self, width: int) -> list[Content]:
        rows = self._labels[:1]
        for label in self._labels[1:]:
            joined = rows[-1] + _GAP + label
            rows[-1:] = [joined] if joined.cell_length <= width else [rows[-1], label]
        return rows

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Content:
        return lines(*self._rows(self.size.width))
