"""Rows of text in columns."""

from collections.abc import Sequence

from textual.content import Content

from cottonscout.tui.widgets.panel import cell, lines


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> Content:
    """The first column is set left, and gives way when space is short. A heading may have several lines."""
    depth = max(heading.count("\n") for heading in headings)
    heads = list(zip(*(("\n" * (depth - h.count("\n")) + h).split("\n") for h in headings), strict=True))
    first, *others = (
        max(Content(words).cell_length for words in column) for column in zip(*heads, *rows, strict=True)
    )
    gap = max(1, min(3, (width - first - sum(others)) // len(others)))
    first = min(first, width - sum(others) - gap * len(others))

    def line(row: Sequence[str]) -> str:
        return cell(row[0], first) + "".join(
            words.rjust(gap + room) for words, room in zip(row[1:], others, strict=True)
        )

    return lines(*((line(head), "bold $accent") for head in heads), *map(line, rows))
