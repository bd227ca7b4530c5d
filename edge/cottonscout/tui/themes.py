"""Dark, and black on white for sunlight; each also in the sixteen colours of a console."""

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import BUILTIN_THEMES, Theme

_VERDICTS = {
    "healthy": "#3ccf9e",
    "affected": "#ff9a57",
    "on-affected": "#000000",
    "unsure": "#f0e442",
    "on-verdict": "#000000",
}
_CONSOLE_VERDICTS = {
    "healthy": "ansi_green",
    "affected": "ansi_red",
    "on-affected": "ansi_bright_white",
    "unsure": "ansi_cyan",
    "on-verdict": "ansi_black",
}


def _theme(name: str, ink: str, paper: str, faint: str, accent: str, bar: str, on_bar: str) -> Theme:
    console, dark = name.endswith("-16"), name.startswith("dark")
    builtin = BUILTIN_THEMES["ansi-dark" if dark else "ansi-light"].variables if console else {}
    ours = {
        "faint": faint,
        "bar": bar,
        "on-bar": on_bar,
        "key": "ansi_bright_yellow" if console else "#f0e442",
        **(_CONSOLE_VERDICTS if console else _VERDICTS),
    }
    return Theme(
        name,
        primary=accent,
        accent=accent,
        foreground=ink,
        background=paper,
        surface=paper,
        panel=paper,
        dark=dark,
        ansi=console,
        variables=builtin | ours,
    )


THEMES = (
    _theme("dark", "#e8ece6", "#101512", "#9aa79d", "#8fd6a8", "#26332b", "#e8ece6"),
    _theme("sunlight", "#000000", "#ffffff", "#000000", "#000000", "#000000", "#ffffff"),
    _theme(
        "dark-16",
        "ansi_bright_white",
        "ansi_black",
        "ansi_white",
        "ansi_bright_green",
        "ansi_blue",
        "ansi_bright_white",
    ),
    _theme(
        "sunlight-16",
        "ansi_black",
        "ansi_bright_white",
        "ansi_black",
        "ansi_black",
        "ansi_black",
        "ansi_bright_white",
    ),
)


class NoBoldBlack(LineFilter):
    """A console shows bold as bright, which turns black into a faint grey."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            Segment(
                words,
                style + Style(bold=False) if style and style.color and style.color.number == 0 else style,
            )
            for words, style, _ in segments
        ]


def theme_name(sunlight: bool, color_system: str | None) -> str:
    return ("sunlight" if sunlight else "dark") + ("" if color_system in ("truecolor", "256") else "-16")
