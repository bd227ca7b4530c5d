"""The classes of every model that has answered in a log."""

from dataclasses import dataclass
from functools import cached_property

from cottonscout.logbook.names import name_key
from cottonscout.logbook.records import Answer, Model, Record
from cottonscout.manifest import ClassInfo

VERDICT_TITLES = {"unsure": "Unsure", "retake": "Retake", "not_crop": "Not the crop"}


@dataclass(frozen=True)
class Catalogue:
    models: dict[str, Model]

    @cached_property
    def _by_model(self) -> dict[tuple[str | None, str], ClassInfo]:
        return {(model.id, info.name): info for model in self.models.values() for info in model.classes}

    @cached_property
    def classes(self) -> dict[str, ClassInfo]:
        """By name. Where models differ, the one that came last."""
        return {name: info for (_, name), info in self._by_model.items()}

    def info(self, label: str, model: str | None = None) -> ClassInfo:
        """The class as that model knew it. One that only a person named counts as a condition."""
        return self._by_model.get((model, label)) or self.classes.get(label) or ClassInfo(label)

    def named(self, typed: str) -> ClassInfo | None:
        """The class with this name or title, however it is capitalised and joined."""
        return self.classes.get(typed) or next(
            (
                i
                for i in self.classes.values()
                if label_key(typed) in map(label_key, (i.name, i.display_name))
            ),
            None,
        )

    def title(self, record: Record) -> str:
        """What the record counts as, for people."""
        if record.correction:
            return self.info(record.correction.label, record.answer.model).display_name
        return self.said(record.answer)

    def said(self, answer: Answer) -> str:
        """The model's own answer, for people."""
        label = answer.label
        return (
            VERDICT_TITLES[answer.verdict] if label is None else self.info(label, answer.model).display_name
        )

    def is_weak(self, record: Record) -> bool:
        """Whether the label rests only on a model that had weak evidence for that class."""
        if record.correction or record.label is None:
            return False
        return self.info(record.label, record.answer.model).evidence == "weak"


def label_key(typed: str) -> str:
    return "_".join(name_key(typed).replace("-", " ").replace("_", " ").split())
