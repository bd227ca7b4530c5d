"""A report's charts, as SVG."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from cottonscout_trainer.evaluation.evaluate import Evaluation
from cottonscout_trainer.report.pictures import data_uri

MAX_LEGEND = 16
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444"]
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.fontsize": 8,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=_COLOURS),
}


def evaluation_charts(evaluation: Evaluation) -> dict[str, str]:
    """Caption to image."""
    return {
        "ROC: each class against the rest, on single-class labels": _chart(
            lambda axes: _roc(axes, evaluation)
        ),
        "Calibration: on the diagonal, confidence is earned. Larger dots hold more photos": _chart(
            lambda axes: _reliability(axes, evaluation)
        ),
        "Accuracy against the share answered, surest first": _chart(lambda axes: _coverage(axes, evaluation)),
    }


def learning_charts(curves: Mapping[str, Mapping[str, Sequence[float | None]]]) -> dict[str, str]:
    """A chart for each measure of each stage, with its train and val curves together."""
    charts: dict[str, dict[str, Sequence[float | None]]] = {}
    for stage, measures in curves.items():
        for name, values in measures.items():
            measure = name.replace("_", " ").removeprefix("val ").removeprefix("train ")
            charts.setdefault(f"{stage}: {measure}", {})[name] = values
    return {
        caption: _chart(lambda axes, lines=lines: _learning(axes, lines)) for caption, lines in charts.items()
    }


def _chart(draw: Callable[..., None]) -> str:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with fonts that matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=(4, 3.4))
        figure.subplots_adjust(left=0.15, right=0.96, bottom=0.13, top=0.97)
        draw(figure.subplots())
        stream = io.BytesIO()
        figure.savefig(stream, format="svg", metadata={"Date": None})
    return data_uri(stream.getvalue(), "svg+xml")


def _roc(axes: Axes, evaluation: Evaluation) -> None:
    answers = evaluation.answers
    for index, name in enumerate(answers.dataset.class_names):
        scores, truly = answers.probabilities[answers.single, index], answers.allowed[answers.single, index]
        if truly.any() and not truly.all():
            bars = np.append(np.unique(scores), np.inf)
            false, true = (
                1 - np.searchsorted(np.sort(scores[side]), bars) / side.sum() for side in (~truly, truly)
            )
            axes.plot(false, true, label=name[:30], linewidth=1.2)
    if 0 < len(axes.lines) <= MAX_LEGEND:
        axes.legend(loc="lower right")
    axes.set(xlabel="False positive rate", ylabel="True positive rate")


def _reliability(axes: Axes, evaluation: Evaluation) -> None:
    answers = evaluation.answers
    bins = answers.confidence_bins()
    members = [answers.taught & (bins == number) for number in np.unique(bins[answers.taught])]
    axes.plot([0, 1], [0, 1], color="#999999", linewidth=1)
    axes.scatter(
        [answers.confidence[among].mean() for among in members],
        [answers.right[among].mean() for among in members],
        [12 + 250 * among.mean() for among in members],
        zorder=3,
    )
    axes.set(xlabel="Confidence", ylabel="Share right")


def _coverage(axes: Axes, evaluation: Evaluation) -> None:
    answers, verdicts = evaluation.answers, evaluation.verdicts
    right = answers.right[answers.taught][np.argsort(-answers.confidence[answers.taught], kind="stable")]
    answered = np.arange(1, len(right) + 1)
    axes.plot(answered / max(1, len(right)), right.cumsum() / answered, label="by confidence alone")
    if verdicts.diagnosed.value and verdicts.right_when_diagnosed.value is not None:
        axes.plot(
            verdicts.diagnosed.value, verdicts.right_when_diagnosed.value, "o", label="the app's verdict"
        )
    axes.legend(loc="lower left")
    axes.set(xlabel="Share answered", ylabel="Share right", xlim=(0, 1.03))


def _learning(axes: Axes, lines: Mapping[str, Sequence[float | None]]) -> None:
    for name, values in lines.items():
        marker = "." if len(values) < 30 else ""
        axes.plot(np.arange(1, len(values) + 1), np.array(values, float), label=name, marker=marker)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Epoch")
    axes.legend()
