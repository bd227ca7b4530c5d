"""The saved leaves, newest first, each with its photo and a way to put it right."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.events import Resize

from cottonscout.errors import PhotoError
from cottonscout.logbook import Logbook, Record
from cottonscout.logbook.catalogue import Catalogue
from cottonscout.logbook.entries import entry_mask, entry_photo
from cottonscout.photos import Pixels
from cottonscout.scouting.notices import Notice
from cottonscout.tui.painting import with_mask
from cottonscout.tui.screens.choose import Choice, ChooseScreen
from cottonscout.tui.screens.explain import ExplainScreen
from cottonscout.tui.screens.guide import GuideScreen
from cottonscout.tui.screens.page import BACK, Page
from cottonscout.tui.widgets.picture import Picture
from cottonscout.tui.widgets.record_details import RecordDetails
from cottonscout.tui.widgets.record_list import RecordList

_FAR = 10**9


@dataclass(frozen=True)
class _Sheet:
    """The screenful that holds the chosen record."""

    total: int
    index: int
    first: int
    records: list[Record]
    catalogue: Catalogue
    photo: Pixels | None = None
    mask: Pixels | None = None

    @property
    def record(self) -> Record:
        return self.records[self.index - self.first]


_NO_SHEET = _Sheet(0, 0, 0, [], Catalogue({}))


def _read_sheet(log: Logbook, index: int, rows: int) -> _Sheet:
    total = log.count()
    index = max(0, min(index, total - 1))
    first = index - index % rows
    records = list(log.records(limit=rows, offset=first, newest_first=True))
    sheet = partial(_Sheet, total, min(index, first + len(records) - 1), first, records, log.catalogue())
    if not records:
        return sheet()
    entry = log.entry(sheet().record)
    try:
        return sheet(entry_photo(entry), entry_mask(entry))
    except PhotoError:  # The record can still be read, corrected and deleted.
        return sheet()


class HistoryScreen(Page):
    HEADING = "History"
    HINT = "(x) marks a spot check, which does not count towards incidence."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)"),
        Binding("down", "step(1)"),
        Binding("pageup", "turn(-1)"),
        Binding("pagedown", "turn(1)"),
        Binding("home", f"step({-_FAR})"),
        Binding("end", f"step({_FAR})"),
        Binding("c,enter", "leaf_correct", "Correct", key_display="c"),
        Binding("y", "leaf_confirm", "Confirm"),
        Binding("n", "leaf_note", "Note"),
        Binding("x", "leaf_switch_kind", "Sample or spot"),
        Binding("m", "leaf_move", "Move"),
        Binding("d", "leaf_delete", "Delete"),
        Binding("u", "undo", "Undo"),
        Binding("o", "switch_mask", "Outline"),
        Binding("e", "leaf_explain", "Explain"),
        Binding("g", "leaf_guide", "Guide"),
        BACK,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._list, self._picture, self._details = RecordList(), Picture(), RecordDetails()
        self._sheet = _NO_SHEET
        self._index = 0
        self._masked = True

    def compose_body(self) -> ComposeResult:
        with Horizontal(id="body"):
            yield self._list
            with Vertical(id="leaf"):
                yield self._picture
                yield self._details

    def open(self) -> None:
        super().open()
        self._index, self._sheet = 0, _NO_SHEET
        if self.is_mounted:
            self._reload()

    def on_resize(self, event: Resize) -> None:
        self.call_after_refresh(self._reload)

    def hear(self, notice: Notice) -> None:
        super().hear(notice)
        self._reload()

    def _reload(self) -> None:
        self.load(
            partial(_read_sheet, self.session.log, self._index, max(1, self._list.size.height)), self._show
        )

    def _show(self, sheet: _Sheet) -> None:
        self._sheet, self._index = sheet, max(0, sheet.index)
        self._list.show_records(sheet.records, sheet.index - sheet.first, sheet.catalogue)
        self.title_bar.show(self.HEADING, f"{sheet.index + 1:,} of {sheet.total:,}" if sheet.records else "")
        if sheet.records:
            self._details.show_record(sheet.record, sheet.catalogue)
        else:
            self._details.show("")
        if sheet.photo is None:
            self._picture.clear()
        else:
            mask = sheet.mask if self._masked and not sheet.record.refused else None
            self._picture.show(sheet.photo, partial(with_mask, sheet.photo, mask))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Not while the next leaf is loading, or the key would change the one before it.
        shown = bool(self._sheet.records) and self._index == self._sheet.index
        return shown or not action.startswith("leaf_")

    def on_record_list_clicked(self, message: RecordList.Clicked) -> None:
        self.action_step(self._sheet.first + message.row - self._index)

    def on_mouse_scroll_down(self) -> None:
        self.action_step(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_step(-1)

    def action_step(self, rows: int) -> None:
        self._index = max(0, min(self._index + rows, self._sheet.total - 1))
        self._reload()

    def action_turn(self, pages: int) -> None:
        self.action_step(pages * self._list.size.height)

    def action_switch_mask(self) -> None:
        self._masked = not self._masked
        self._show(self._sheet)

    def action_undo(self) -> None:
        self.session.undo()

    def _correct(self, record: Record, label: str | None) -> None:
        self.session.submit(partial(self.session.recorder.correct, record.id, label))

    def action_leaf_correct(self) -> None:
        sheet, record = self._sheet, self._sheet.record
        likely = record.answer.probabilities
        classes = sorted(sheet.catalogue.classes.values(), key=lambda info: -likely.get(info.name, 0))
        choices: list[Choice] = [
            (info.display_name, partial(self._correct, record, info.name)) for info in classes
        ]
        choices.append(("Something else...", partial(self._ask_for_condition, record)))
        if record.correction:
            choices.append(("Back to the model's answer", partial(self._correct, record, None)))
        picture = Picture()
        if sheet.photo is not None:
            picture.show(sheet.photo, partial(with_mask, sheet.photo, None))
        self.app.push_screen(ChooseScreen("Correct", "What does this leaf have?", choices, beside=picture))

    def _ask_for_condition(self, record: Record) -> None:
        question = "Name the condition, such as jassid damage:"
        self.app.push_screen(ChooseScreen("Correct", question, on_typed=partial(self._correct, record)))

    def action_leaf_confirm(self) -> None:
        record = self._sheet.record
        if record.label is None:
            self.action_leaf_correct()
        else:
            self._correct(record, record.label)

    def action_leaf_note(self) -> None:
        record, session = self._sheet.record, self.session

        def save(note: str) -> None:
            session.submit(partial(session.recorder.set_note, record.id, note))

        self.app.push_screen(ChooseScreen("Note", "A note on this leaf:", on_typed=save, typed=record.note))

    def action_leaf_switch_kind(self) -> None:
        record, recorder = self._sheet.record, self.session.recorder
        self.session.submit(
            partial(recorder.set_kind, record.id, "spot_check" if record.kind == "sample" else "sample")
        )

    def action_leaf_move(self) -> None:
        record, session = self._sheet.record, self.session

        def move(field: str | None) -> None:
            if field is None or field.strip():
                session.submit(partial(session.recorder.move, (record.id,), field))

        def ask(fields: list[str]) -> None:
            choices = [(field or "No field", partial(move, field)) for field in (*fields, None)]
            self.app.push_screen(ChooseScreen("Move", "Which field is this leaf from?", choices, move))

        self.load(session.log.fields, ask)

    def action_leaf_delete(self) -> None:
        self.session.submit(partial(self.session.recorder.delete, self._sheet.record.id))

    def action_leaf_explain(self) -> None:
        photo, answer = self._sheet.photo, self._sheet.record.answer
        if photo is None or answer.verdict in ("retake", "not_crop"):
            self.notice_line.tell(Notice("The model named no class here, so there is nothing to explain"))
            return
        self.app.push_screen(ExplainScreen(photo, answer.candidates(1)[0][0], answer.tier, answer.model))

    def action_leaf_guide(self) -> None:
        record = self._sheet.record
        likely = {} if record.refused else record.answer.probabilities
        self.app.get_screen("guide", GuideScreen).open_on(likely, record.label)
