"""The app: its theme, the keys that work everywhere, and the session's news."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.message import Message

from cottonscout.scouting.notices import Notice
from cottonscout.scouting.session import Session
from cottonscout.settings import save_settings
from cottonscout.tui.screens.guide import GuideScreen
from cottonscout.tui.screens.help import HelpScreen
from cottonscout.tui.screens.history import HistoryScreen
from cottonscout.tui.screens.page import Page
from cottonscout.tui.screens.scout import ScoutScreen
from cottonscout.tui.screens.summary import SummaryScreen
from cottonscout.tui.themes import THEMES, NoBoldBlack, theme_name

_NO_BOLD_BLACK = NoBoldBlack()


class Noticed(Message):
    def __init__(self, notice: Notice) -> None:
        super().__init__()
        self.notice = notice


class ScoutApp(App[None]):
    TITLE = "cottonscout"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    # Kept once they are built, which makes them several times quicker to open again.
    SCREENS: ClassVar = {"guide": GuideScreen, "history": HistoryScreen, "summary": SummaryScreen}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "switch_theme", "Theme"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "quit", priority=True),
    ]

    def __init__(
        self, session: Session, start: Callable[[], None], live: bool = False, demo: bool = False
    ) -> None:
        """`start` starts the session, once there is a screen. `live` means a real camera, so GPS applies."""
        super().__init__()
        self.session, self.live, self.demo, self._start = session, live, demo, start
        self.animation_level = "none"
        self._sunlight = session.settings.theme == "sunlight"
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = theme_name(self._sunlight, self.console.color_system)

    async def on_mount(self) -> None:
        await self.push_screen(ScoutScreen())
        self.session.on_notice = lambda notice: self.post_message(Noticed(notice))
        self._start()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *[_NO_BOLD_BLACK] * self.native_ansi_color]

    def on_noticed(self, message: Noticed) -> None:
        if message.notice.chime:
            self.bell()
        # Each page, so that a leaf that was not saved is not missed behind a dialog.
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.hear(message.notice)

    def crash(self, error: BaseException | None) -> None:
        """From any thread. A bug must not leave a screen that looks alive but saves nothing."""

        def fail() -> None:
            raise RuntimeError("a background thread failed") from error

        self.call_later(fail)

    def action_switch_theme(self) -> None:
        self._sunlight = sunlight = not self._sunlight
        self.theme = theme_name(sunlight, self.console.color_system)

        def remember() -> None:
            save_settings(theme="sunlight" if sunlight else "dark")

        if not self.demo:
            self.session.submit(remember)

    def action_help(self) -> None:
        if not isinstance(self.screen, HelpScreen):
            self.push_screen(HelpScreen())
