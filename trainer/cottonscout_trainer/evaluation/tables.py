"""Figures as tables of text, which the terminal and the report both show."""

from collections.abc import Sequence
from typing import NamedTuple

from cottonscout.text import columns
from cottonscout_trainer.data.samples import Dataset
from cottonscout_trainer.data.splitting import SPLITS
from cottonscout_trainer.evaluation.bootstrap import Figure
from cottonscout_trainer.evaluation.evaluate import TITLES, Evaluation


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        return "\n".join(columns([[self.title, *self.header[1:]], *self.rows]))


def evaluation_tables(evaluation: Evaluation) -> list[Table]:
    """The first is the headline. When the evaluation is leaky, every title says so."""
    scores = evaluation.classes
    headline = [
        [TITLES[name], _plain(figure) if name.startswith("calibration") else str(figure), str(figure.count)]
        for name, figure in evaluation.headline().items()
    ]
    classes = [
        [name, str(of.photos), str(of.precision), str(of.recall), str(of.f1), _plain(of.auc)]
        for name, of in scores.per_class.items()
    ]
    sources = [
        [name, str(of.accuracy.count), str(of.accuracy), str(of.balanced_accuracy), str(of.healthy_or_not)]
        for name, of in scores.per_source.items()
        if len(scores.per_source) > 1
    ]
    masks = [
        [f"{name}: {part}", str(of.iou.count), *map(_plain, (of.iou, of.dice, of.mean_iou, of.map))]
        for name, mask in evaluation.masks.items()
        for part, of in (("leaf", mask.leaf), ("lesion", mask.lesion))
        if of.iou.value is not None
    ]
    severity = [
        [name, str(of.severity_error.count), of.severity_error.text(1, 1, "")]
        for name, of in evaluation.masks.items()
        if of.severity_error.value is not None
    ]
    others = [[name, str(of.count), str(of)] for name, of in evaluation.others_diagnosed.items()]
    tables = [
        Table("Figures", ["Measure", "Value (95% interval)", "Photos"], headline),
        Table("Classes", ["Class", "Photos", "Precision", "Recall", "F1", "AUC"], classes),
        Table("Sources", ["Source", "Photos", "Accuracy", "Balanced", "Healthy or not"], sources),
        Table("Masks", ["Source", "Photos", "IoU", "Dice", "Mean IoU", "mAP"], masks),
        Table("Severity", ["Source", "Photos", "Mean error in points"], severity),
        Table("Not the crop", ["Source", "Photos", "Given a diagnosis"], others),
    ]
    mark = " (LEAKY)" if evaluation.leaky else ""
    return [table._replace(title=table.title + mark) for table in tables if table.rows]


def counts_table(dataset: Dataset) -> Table:
    counts = dataset.counts()
    splits = [name for name in (*SPLITS, "unsplit") if any(name in row for row in counts.values())]
    rows = [[label, *(str(row.get(name, 0)) for name in splits)] for label, row in counts.items()]
    return Table("Photos", ["Label", *splits], rows)


def _plain(figure: Figure) -> str:
    return figure.text(1, 3, "")
