"""A photo or camera frame, drawn in the terminal's cells."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rich.ansi import AnsiDecoder
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from cottonscout.photos import Pixels
from cottonscout.tui.cells import ansi_rows
from cottonscout.tui.painting import Painting, cells_for


class _ReadyStrip(Strip):
    """A line whose escape codes are known already.

    Textual would style each cell of a picture one by one, which is too slow for video. So the line is
    taken apart into segments only for those who ask, such as a dialog that covers part of it.
    """

    def __init__(self, ansi: str, width: int, console: Console) -> None:
        super().__init__((), width)
        del self._segments
        self._ansi, self._decoder_console = ansi, console

    def __getattr__(self, name: str) -> Any:
        if name != "_segments":
            raise AttributeError(name)
        self._segments = list(AnsiDecoder().decode_line(self._ansi).render(self._decoder_console))
        return self._segments

    def render(self, console: Console) -> str:
        return self._ansi

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        # `Strip` would cache itself, and that cycle keeps old frames until the collector runs.
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


class Picture(Widget):
    """Keeps its frame's shape, centred in the space that it gets."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._shown: tuple[Pixels, Callable[[int, int], Painting]] | None = None
        self._lines: list[Strip] = []
        self._drawn_for: tuple[Size, Style] | None = None

    def show(self, frame: Pixels, paint: Callable[[int, int], Painting]) -> None:
        """`paint` gets the columns and rows that the frame has room for."""
        self._shown, self._drawn_for = (frame, paint), None
        self.refresh()

    def clear(self) -> None:
        self._shown = self._drawn_for = None
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        wanted = (self.size, self.rich_style)
        if self._drawn_for != wanted:
            self._lines, self._drawn_for = self._draw(*wanted), wanted
        lines = self._lines[crop.y : crop.bottom]
        return lines if crop.width == self.size.width else [line.crop(*crop.column_span) for line in lines]

    def _draw(self, size: Size, paper: Style) -> list[Strip]:
        blank = Strip.blank(size.width, paper)
        if self._shown is None or not size.area:
            return [blank] * size.height
        frame, paint = self._shown
        console = self.app.console
        columns, rows = cells_for(frame, *size)
        left, top = (size.width - columns) // 2, (size.height - rows) // 2
        before, after = (
            Strip([Segment(" " * width, paper)]).render(console)
            for width in (left, size.width - columns - left)
        )
        image, marks = paint(columns, rows)
        lines: list[Strip] = [
            _ReadyStrip(before + row + after, size.width, console)
            for row in ansi_rows(image, marks, console.color_system)
        ]
        return [blank] * top + lines + [blank] * (size.height - rows - top)
