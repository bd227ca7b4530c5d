"""What every screen has: a title, a body, the last notice and its keys."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.events import Resize
from textual.geometry import Size
from textual.screen import Screen

from cottonscout.errors import CottonscoutError
from cottonscout.scouting.notices import Notice
from cottonscout.scouting.session import Session
from cottonscout.tui.widgets.key_bar import KeyBar
from cottonscout.tui.widgets.notice_line import NoticeLine
from cottonscout.tui.widgets.title_bar import TitleBar

if TYPE_CHECKING:
    from cottonscout.tui.app import ScoutApp

Loaded = TypeVar("Loaded")
BACK = Binding("escape,backspace", "app.pop_screen", "Back", key_display="esc")


class Page(Screen[None]):
    HEADING: ClassVar[str] = ""
    HINT: ClassVar[str] = ""

    def __init__(self) -> None:
        super().__init__()
        self.title_bar, self.notice_line = TitleBar(self.HEADING), NoticeLine(self.HINT)
        # Textual's breakpoints apply only after a first layout, so every screen would be styled twice.
        self._fit(self.app.size)

    @property
    def scout_app(self) -> "ScoutApp":
        return cast("ScoutApp", self.app)

    @property
    def session(self) -> Session:
        return self.scout_app.session

    def compose(self) -> ComposeResult:
        yield self.title_bar
        yield from self.compose_body()
        yield self.notice_line
        yield KeyBar(list(cast("list[Binding]", self.BINDINGS)))

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def open(self) -> None:
        """Show a page that may have been shown before."""
        self.notice_line.reset()
        self.app.push_screen(self)

    def on_resize(self, event: Resize) -> None:
        self._fit(event.size)

    def _fit(self, size: Size) -> None:
        self.set_class(size.width >= 120, "-wide")
        self.set_class(size.height >= 40, "-tall")

    def hear(self, notice: Notice) -> None:
        """Something has happened, which may have changed the log."""
        self.notice_line.tell(notice)

    def load(self, read: Callable[[], Loaded], then: Callable[[Loaded], object]) -> None:
        """Read on a thread, since the log may be busy. Only the latest call gets its `then`."""

        async def work() -> None:
            try:
                loaded = await asyncio.to_thread(read)
            except CottonscoutError as error:
                self.notice_line.tell(Notice(str(error), "fault"))
            else:
                then(loaded)

        self.run_worker(work, name="load", group="load", exclusive=True)  # type: ignore[arg-type]
