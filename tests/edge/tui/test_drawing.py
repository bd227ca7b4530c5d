import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.color import ColorType
from rich.console import Console
from rich.text import Text

from cottonscout.tui.cells import ansi_rows
from cottonscout.tui.lettering import large_lines
from cottonscout.tui.painting import cells_for, with_mask
from cottonscout.tui.widgets.panel import text

SYSTEMS = {"truecolor": ColorType.TRUECOLOR, "256": ColorType.EIGHT_BIT, "standard": ColorType.STANDARD}


def test_a_cell_keeps_its_two_colours():
    image = np.array([[[250, 240, 0], [0, 0, 90]], [[0, 0, 90], [250, 240, 0]]], np.uint8)
    assert ansi_rows(image, np.zeros((1, 1), np.uint8), "truecolor") == [
        "\x1b[38;2;250;240;0;48;2;0;0;90m▚\x1b[0m"
    ]


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_picture_keeps_to_the_terminals_colours_and_marks_lesions_by_a_letter(system, paint_leaf):
    mask = np.zeros((12, 16), np.uint8)
    mask[2:10, 2:10], mask[4:8, 4:6] = 1, 2
    rows = [Text.from_ansi(row) for row in ansi_rows(*with_mask(paint_leaf(), mask, 32, 12), system)]
    assert {row.cell_len for row in rows} == {32}
    assert {
        segment.style.color.type for row in rows for segment in row.render(Console()) if segment.text
    } == {SYSTEMS[system]}
    assert [row.plain.find("x") >= 0 for row in rows] == [4 <= y < 8 for y in range(12)]
    if system == "standard":
        assert set("".join(row.plain for row in rows)) <= set("x▀▄█")


@given(*[st.integers(1, 300)] * 4)
def test_any_frame_fits_any_widget(width, height, columns, rows):
    frame = np.zeros((height, width, 3), np.uint8)
    used = cells_for(frame, columns, rows)
    assert used[0] <= columns and used[1] <= rows
    assert (
        len(ansi_rows(*with_mask(frame, np.ones((4, 4), np.uint8), min(used[0], 20), used[1]), "256"))
        == used[1]
    )


def test_large_letters_or_none():
    assert large_lines("Hi", 80) == ["▄ ▄ ▄", "█▄█ █", "█ █ █"]
    assert large_lines("Alternaria leaf spot", 80)
    assert large_lines("Alternaria leaf spot", 40) is None
    assert large_lines("पत्ती", 80) is None


def test_text_holds_no_markup_and_no_control_codes():
    shown = text("[red]a\x1b[2J\x9bb")
    assert (shown.plain, shown.spans) == ("[red]a [2J b", [])
