"""How a field is doing."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.events import Resize

from cottonscout.logbook.names import name_key
from cottonscout.logbook.summary import FieldSummary, summarise_fields
from cottonscout.logbook.wording import walk_date
from cottonscout.scouting.notices import Notice
from cottonscout.tui.screens.page import BACK, Page
from cottonscout.tui.widgets.walk_figures import WalkFigures

_EMPTY = "No field has leaves yet. On the main screen, f names the field and space saves a leaf."


class SummaryScreen(Page):
    HEADING = "Summary"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", "Walk", key_display="←→", priority=True),
        Binding("right", "step(1)", priority=True),
        Binding("f", "next_field", "Next field"),
        Binding("r", "report", "Write the report"),
        BACK,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._figures = WalkFigures()
        self._names: list[str] = []
        self._field: FieldSummary | None = None
        self._place = 0

    def compose_body(self) -> ComposeResult:
        yield VerticalScroll(self._figures, id="body", classes="article")

    def on_screen_resume(self) -> None:
        self._read_field(self.session.recorder.tally.field)

    def on_resize(self, event: Resize) -> None:
        if self._field:
            self.action_step(0)

    def _read_field(self, wanted: str | None) -> None:
        log, grades = self.session.log, self.session.settings.grades

        def read() -> tuple[list[str], list[FieldSummary]]:
            names = log.fields()
            name = next((name for name in names if name_key(name) == name_key(wanted or "")), None)
            return names, summarise_fields(log, grades, name or names[0]) if names else []

        self.load(read, self._show)

    def _show(self, loaded: tuple[list[str], list[FieldSummary]]) -> None:
        self._names, fields = loaded
        if not fields:
            self._field = None
            self._figures.show(_EMPTY)
            self.title_bar.show(self.HEADING)
            return
        self._field = field = fields[0]
        self._place = field.walks.index(field.latest)
        self.action_step(0)

    def action_step(self, walks: int) -> None:
        if field := self._field:
            self._place = max(0, min(self._place + walks, len(field.walks) - 1))
            summary = field.walks[self._place]
            self._figures.show_walk(field, summary, self.app.size.width - 3)
            date = walk_date(summary.walk) if summary.walk else ""
            self.title_bar.show(
                f"Summary · {field.name}", f"Walk {self._place + 1} of {len(field.walks)} · {date}"
            )

    def action_next_field(self) -> None:
        if self._field and self._field.name in self._names:
            self._read_field(self._names[(self._names.index(self._field.name) + 1) % len(self._names)])

    def action_report(self) -> None:
        if self._field:
            self.notice_line.tell(Notice("Writing the report..."))
            self.session.submit(partial(self.session.recorder.write_report, self._field.name))
