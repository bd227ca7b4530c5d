"""One screenful of the log, however long that is."""

from collections.abc import Sequence

from textual.events import Click
from textual.message import Message

from cottonscout.logbook import Record
from cottonscout.logbook.catalogue import Catalogue
from cottonscout.tui.widgets.panel import Panel, cell, lines, text


class RecordList(Panel):
    class Clicked(Message):
        def __init__(self, row: int) -> None:
            super().__init__()
            self.row = row

    def show_records(self, records: Sequence[Record], chosen: int, catalogue: Catalogue) -> None:
        rows = []
        for row, record in enumerate(records):
            flags = [record.review, "(x)" if record.kind == "spot_check" else None]
            tail = " ".join(filter(None, flags))
            title = cell(catalogue.title(record), self.size.width - 15 - len(tail))
            line = f"{'>' if row == chosen else ' '}{record.time:%d %b %H:%M} {title} {tail}"
            rows.append(text((line, "bold reverse" if row == chosen else "$faint" if record.refused else "")))
        self.show(
            lines(*rows) if rows else " No leaves yet. Space, on the main screen, saves one.", layout=False
        )

    def on_click(self, event: Click) -> None:
        self.post_message(self.Clicked(event.y))
