"""Gives the app the terminal, and takes it back whatever happens."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cottonscout.camera import Feed
    from cottonscout.scouting.notices import Notice
    from cottonscout.scouting.session import Session


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def run_app(
    session: "Session",
    start_feed: Callable[[], "Feed"],
    field: str | None,
    live: bool = False,
    demo: bool = False,
) -> None:
    # Textual reads this on import. Its default can make escape wait for two of its polls, not one.
    os.environ.setdefault("ESCDELAY", "15")
    from cottonscout.tui.app import ScoutApp

    # By default a thread may keep the interpreter for 5 ms, and a frame changes hands dozens of times.
    sys.setswitchinterval(0.001)
    gc.freeze()  # Or each full collection walks every module, and a key waits for it.

    def start() -> None:
        # On any SIGCONT, which systemd sends with SIGTERM, Textual starts a second reader of the keys,
        # and quitting can then wait for ever on the one that lost a key to the other.
        for job_control in (signal.SIGTSTP, signal.SIGCONT):
            signal.signal(job_control, signal.SIG_DFL)
        session.start(start_feed(), field)

    with _screen_to_ourselves():
        app = ScoutApp(session, start, live, demo)
        threading.excepthook = lambda crash: app.crash(crash.exc_value)
        signal.signal(signal.SIGTERM, lambda *_: app.exit())
        try:
            app.run()
        finally:
            session.on_view, session.on_notice = lambda: None, _print_fault
            session.stop()
    if app.return_code:
        sys.exit(app.return_code)


def _print_fault(notice: "Notice") -> None:
    if notice.tone == "fault":
        print(notice.text, file=sys.__stderr__)


@contextmanager
def _screen_to_ourselves() -> Iterator[None]:
    """Textual draws on `sys.__stderr__`, and camera drivers and decoders chatter on descriptor 2."""
    streams, descriptor = (sys.stderr, sys.__stderr__), os.dup(2)
    with open(os.dup(1), "w", encoding="utf-8", errors="replace") as screen, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
        sys.stderr = sys.__stderr__ = screen  # type: ignore[misc]
        try:
            yield
        finally:
            sys.stderr, sys.__stderr__ = streams  # type: ignore[misc]
            os.dup2(descriptor, 2)
            os.close(descriptor)
