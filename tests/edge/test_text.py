import unicodedata

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from cottonscout.text import columns, one_line


@given(st.binary())
def test_any_file_name_becomes_one_harmless_line(name):
    line = one_line(name.decode(errors="surrogateescape"))
    assert not {unicodedata.category(letter) for letter in line} & {"Cc", "Cs", "Zl", "Zp"}


@given(st.lists(st.text("a 棉\n\x1b"), min_size=1))
def test_columns_line_up_whatever_the_text(cells):
    lines = list(columns([(cell, str(10**row)) for row, cell in enumerate(cells)], figures=[1]))
    assert len(lines) == len(cells)
    assert len(set(map(cell_len, lines))) == 1
