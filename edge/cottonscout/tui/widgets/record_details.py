"""All that the log holds on one leaf."""

from cottonscout.logbook import Record
from cottonscout.logbook.catalogue import VERDICT_TITLES, Catalogue
from cottonscout.logbook.wording import percent, sureness
from cottonscout.scouting.recorder import KIND_NAMES
from cottonscout.text import one_line
from cottonscout.tui.widgets.panel import Panel, Part, lines, text


class RecordDetails(Panel):
    def show_record(self, record: Record, catalogue: Catalogue) -> None:
        answer, position = record.answer, record.position

        def title(label: str) -> str:
            return catalogue.info(label, answer.model).display_name

        facts = [
            "not counted" if record.refused else KIND_NAMES[record.kind],
            record.severity_percent and f"severity {percent(record.severity_percent)}",
            catalogue.is_weak(record) and "WEAK EVIDENCE",
        ]
        said = ", ".join(f"{title(name)} {sureness(share)}" for name, share in answer.candidates(2))
        if answer.verdict != "diagnosed":
            why = f" ({answer.reason.replace('_', ' ')})" if answer.reason else ""
            said = VERDICT_TITLES[answer.verdict] + (f": {said}" if answer.verdict == "unsure" else why)
        where = [
            record.field or "No field",
            record.scout,
            position and f"{position.latitude:.5f}, {position.longitude:.5f}",
            record.time_source == "unverified_clock" and "time not verified",
        ]
        rows: list[Part] = [
            text((catalogue.title(record), "bold $accent"), *(f" · {fact}" for fact in facts if fact)),
            f"Model: {said}",
            " · ".join(part for part in where if part),
            (f"{answer.tier} · {answer.model} · {record.short_id}", "$faint"),
        ]
        if record.note:
            rows.insert(2, f"Note: {one_line(record.note)}")
        self.show(lines(*rows), layout=False)
