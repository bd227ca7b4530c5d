"""Text from people and files, made safe to store and to show in a terminal."""

from collections.abc import Iterator, Sequence

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], " ")


def storable(text: str) -> str:
    """Replace the bytes of a path or an argument that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def one_line(text: str) -> str:
    """The text without line breaks, or anything else that a terminal would act on."""
    return " ".join(storable(text).translate(_CONTROLS).split())


def columns(rows: Sequence[Sequence[str]], figures: Sequence[int] = ()) -> Iterator[str]:
    """The rows as lines of a table. The columns numbered in `figures` are aligned on the right."""
    from rich.cells import cell_len

    lines = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = ((cell, " " * (width - cell_len(cell))) for cell, width in zip(line, widths, strict=True))
        yield "  ".join(
            gap + cell if place in figures else cell + gap for place, (cell, gap) in enumerate(cells)
        ).rstrip()
