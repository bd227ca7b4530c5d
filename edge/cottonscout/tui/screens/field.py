"""The questions about which field is being walked."""

from functools import partial

from cottonscout.logbook.wording import counted
from cottonscout.tui.screens.choose import Choice, ChooseScreen
from cottonscout.tui.screens.page import Page


def choose_field(page: Page, known: list[str]) -> None:
    app, session = page.app, page.session
    recorder, tally = session.recorder, session.recorder.tally

    def walk(field: str) -> None:
        if not field.strip():
            return
        session.submit(partial(recorder.set_field, field))
        if tally.unplaced:
            leaves = counted(len(tally.unplaced), "leaf", "leaves")
            move = partial(session.submit, partial(recorder.move, tally.unplaced, field))
            answers: list[Choice] = [
                (f"Yes, count them in {field}", move),
                ("No, leave them out", lambda: None),
            ]
            app.push_screen(
                ChooseScreen("Field", f"You saved {leaves} with no field. From this field?", answers)
            )

    def rename(name: str) -> None:
        if name.strip():
            session.submit(partial(recorder.rename_field, name))

    choices: list[Choice] = [(name, partial(walk, name)) for name in known if name != tally.field]
    if field := tally.field:
        choices += [
            (f"Start a new walk of {field}", partial(session.submit, recorder.new_walk)),
            (
                f"Rename {field}",
                lambda: app.push_screen(ChooseScreen("Field", "Its new name:", on_typed=rename, typed=field)),
            ),
            ("No field", partial(session.submit, partial(recorder.set_field, None))),
        ]
    question = "Type the field's name" + (", or choose with the arrow keys:" if choices else ":")
    app.push_screen(ChooseScreen("Field", question, choices, walk))
