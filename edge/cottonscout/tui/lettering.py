"""Capitals five pixels high, for a verdict that can be read at arm's length."""

_SHEETS = """
A   B   C   D   E   F   G    H   I J   K   L   M
.#. ##. .## ##. ### ### .### #.# # ..# #.# #.. #...#
#.# #.# #.. #.# #.. #.. #... #.# # ..# #.# #.. ##.##
### ##. #.. #.# ##. ##. #.## ### # ..# ##. #.. #.#.#
#.# #.# #.. #.# #.. #.. #..# #.# # #.# #.# #.. #...#
#.# ##. .## ##. ### #.. .##. #.# # .#. #.# ### #...#

N    O    P   Q    R   S   T   U   V     W     X   Y   Z
#..# .##. ##. .##. ##. .## ### #.# #...# #...# #.# #.# ###
##.# #..# #.# #..# #.# #.. .#. #.# #...# #...# #.# #.# ..#
#.## #..# ##. #..# ##. .#. .#. #.# .#.#. #.#.# .#. .#. .#.
#..# #..# #.. #.#. #.# ..# .#. #.# .#.#. ##.## #.# .#. #..
#..# .##. #.. .#.# #.# ##. .#. ### ..#.. #...# #.# .#. ###
"""
_LETTERS = {" ": ["."] * 5} | {
    letter: rows
    for sheet in _SHEETS.strip().split("\n\n")
    for letter, *rows in zip(*(line.split() for line in sheet.splitlines()), strict=True)
}


def large_lines(text: str, width: int, scale: int = 1) -> list[str] | None:
    """Three lines of blocks, or five at scale 2. None if the text is too wide or has other characters."""
    letters = [_LETTERS[letter] for letter in text.upper() if letter in _LETTERS]
    if len(letters) != len(text):
        return None
    rows = [".".join(letter[row] for letter in letters) for row in range(5)]
    if len(rows[0]) * scale > width:
        return None
    if scale == 2:
        return [row.replace("#", "██").replace(".", "  ") for row in rows]
    rows.insert(0, "." * len(rows[0]))
    return [
        "".join(" ▀▄█"[(top == "#") + 2 * (bottom == "#")] for top, bottom in zip(*pair, strict=True))
        for pair in zip(rows[::2], rows[1::2], strict=True)
    ]
