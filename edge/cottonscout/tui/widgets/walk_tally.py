"""The walk so far."""

from textual.content import Content

from cottonscout.logbook.summary import Summary
from cottonscout.logbook.wording import counted, percent, span
from cottonscout.scouting.recorder import Tally
from cottonscout.tui.widgets.candidates import share_row
from cottonscout.tui.widgets.panel import Panel, Part, lines, text


class WalkTally(Panel):
    def show_tally(self, tally: Tally) -> None:
        heading = ("This walk", "bold $accent")
        rows: list[Part]
        if tally.summary:
            rows = [text(heading, (f" · {counted(tally.summary.samples, 'sample')}", "$faint"))]
            rows += self._figures(tally.summary)
        elif tally.field:
            rows = [
                heading,
                ("No leaves yet. Space saves a routine sample; x, a leaf that caught your eye.", "$faint"),
            ]
        else:
            saved = f"{counted(len(tally.unplaced), 'leaf', 'leaves')} saved. " if tally.unplaced else ""
            rows = [("No field", "bold $accent"), f"{saved}Press f to name the field, and get its figures."]
        self.show(lines(*rows), layout=False)

    def _figures(self, summary: Summary) -> list[Content]:
        width, height = self.size
        affected, foot = summary.affected, []
        if affected.answered:
            foot.append(
                text(
                    ("Affected ", "bold"),
                    (percent(affected.percent), "bold"),
                    f" (95%: {span(affected.interval)})",
                )
            )
        if affected.unsure:
            foot.append(text(f"Unsure both ways: {span(affected.both_ways)}"))
        if summary.spot_checks:
            foot.append(text((f"{counted(summary.spot_checks, 'spot check')}, not counted", "$faint")))
        found = [
            (f.info.display_name, f.incidence.affected) for f in summary.findings if f.incidence.affected
        ]
        rest = [
            (name, count)
            for name, count in (("Healthy", summary.healthy), ("Unsure", summary.unsure))
            if count
        ]
        room = max(1, height - 1 - len(foot) - len(rest))
        if len(found) > room:
            others = found[room - 1 :]
            found[room - 1 :] = [(f"{len(others)} other conditions", sum(count for _, count in others))]
        return [
            share_row(name, str(count), count / summary.samples, width) for name, count in found + rest
        ] + foot
