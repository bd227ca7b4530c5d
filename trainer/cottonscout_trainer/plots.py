"""Figures for a recipe's sections of the report."""

import io
import math

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def plot(width: float = 6.4, height: float = 4.0) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots()


def panels(count: int, columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A grid of `count` panels, each of that size in inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def class_colour(index: int) -> tuple[float, ...]:
    """Ten strong colours, then their pale twins."""
    return colormaps["tab20"]((2 * index + index // 10) % 20)


def literal(text: str) -> str:
    """Matplotlib would read what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")


def png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=90)
    return stream.getvalue()
