"""The likeliest classes and the severity."""

from collections.abc import Callable, Sequence

from textual.content import Content

from cottonscout.diagnosis import Diagnosis
from cottonscout.logbook.wording import percent, sureness
from cottonscout.manifest import Manifest
from cottonscout.tui.widgets.panel import Panel, bar, cell, lines, text

NAME_WIDTH = 21


def share_row(name: str, figure: str, share: float, width: int) -> Content:
    name_width = min(NAME_WIDTH, width - 5)
    return text(cell(name, name_width), (f"{figure:>4} ", "bold"), bar(share, max(0, width - name_width - 5)))


def candidate_rows(
    candidates: Sequence[tuple[str, float]], title: Callable[[str], str], width: int
) -> list[Content]:
    return [share_row(title(name), sureness(share), share, width) for name, share in candidates]


class Candidates(Panel):
    def show_diagnosis(self, diagnosis: Diagnosis | None, manifest: Manifest, saved: bool) -> None:
        width, height = self.size
        if diagnosis is None:
            self.show(lines(("Likeliest", "bold $accent"), ("Point the camera at a leaf.", "$faint")), False)
            return
        source = f" · {'saved' if saved else 'live'}, {diagnosis.tier} model"
        rows = candidate_rows(
            diagnosis.candidates(3 if height < 8 else 5),
            lambda name: manifest.class_info(name).display_name,
            width,
        )
        severity = diagnosis.severity_percent
        if severity is not None:
            last = share_row("Severity (leaf area)", percent(severity), severity / 100, width)
        elif diagnosis.verdict == "unsure":
            last = text(("Press g to tell them apart.", "$faint"))
        else:
            last = text(("Severity is not scored for this.", "$faint"))
        heading = text(("Likeliest", "bold $accent"), (source, "$faint"))
        self.show(lines(heading, *rows, *[""] * (height >= 8), last), layout=False)
