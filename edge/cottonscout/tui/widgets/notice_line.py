"""The last thing that happened."""

from textual.timer import Timer

from cottonscout.scouting.notices import Notice
from cottonscout.tui.widgets.panel import Panel

SHOW_S = 10.0


class NoticeLine(Panel):
    """A fault stays until something else happens; other notices give way to the standing hint."""

    def __init__(self, hint: str = "") -> None:
        super().__init__(hint)
        self._hint = hint
        self._timer: Timer | None = None

    def tell(self, notice: Notice) -> None:
        if notice.tone == "aside" and self.has_class("fault"):
            return
        if self._timer:
            self._timer.stop()
        self._put(notice)
        if notice.tone != "fault":
            self._timer = self.set_timer(SHOW_S, self.reset)

    def reset(self) -> None:
        self._put(Notice(self._hint))

    def _put(self, notice: Notice) -> None:
        self.set_classes(notice.tone)
        self.show(notice.text)
