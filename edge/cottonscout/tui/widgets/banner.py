"""The verdict, large."""

from textual.content import Content
from textual.widget import Widget

from cottonscout.scouting.reading import Reading
from cottonscout.tui.lettering import large_lines
from cottonscout.tui.widgets.panel import lines


class Banner(Widget):
    _reading = Reading("", "")

    def show(self, reading: Reading) -> None:
        if reading.tone != self._reading.tone:
            self.set_classes(reading.tone)
        if reading != self._reading:
            self._reading = reading
            self.refresh()

    def render(self) -> Content:
        title, (width, height) = self._reading.title, self.size
        large = (large_lines(title, width, 2) if height > 5 else None) or large_lines(title, width)
        rows = large or [title.upper()]
        # Centring ignores trailing spaces, which would shear the letters.
        rows = [
            " " * ((width - Content(row).cell_length) // 2) + row for row in (*rows, self._reading.detail)
        ]
        spare = height - len(rows)
        above = (spare + 1) // 2 if large is None else spare // 2
        return lines(*[""] * above, *rows[:-1], *[""] * (spare - above), rows[-1])
