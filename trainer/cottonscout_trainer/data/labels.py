"""Class names, labels and split names, however they were typed."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cottonscout_trainer.data.errors import DataError
from cottonscout_trainer.data.samples import Split

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def class_name(text: str) -> str:
    """`Army  Worm` and `army-worm` are both `army_worm`."""
    words = re.split(r"[\s_\-\x00-\x1f\x7f-\x9f\u200b\ufeff]+", unicodedata.normalize("NFKC", text).lower())
    return "_".join(filter(None, words))


def spelling_key(text: str) -> str:
    """What all spellings of one name share: `Armyworm` and `army worm` have the same key."""
    return class_name(text).replace("_", "")


def names_by_key(names: Iterable[str]) -> dict[str, str]:
    """One name for each set of spellings: the one with its words apart."""
    return {spelling_key(name): name for name in sorted(names, key=lambda name: (len(name), name))}


def split_name(text: str) -> Split | None:
    return _SPLITS.get(re.sub(r"(set|data)$", "", spelling_key(text)))


class Label(NamedTuple):
    """One of `names` or, when `negated`, any class but those."""

    names: frozenset[str] = frozenset()
    negated: bool = False

    @classmethod
    def parse(cls, text: str) -> "Label":
        if re.search(r"[\ud800-\udfff]", text):
            raise DataError(f"the folder name {text!a} is not UTF-8 text: rename it")
        negation = re.match(r"\s*not\s*:", text, re.IGNORECASE)
        names = frozenset(map(class_name, text[negation.end() if negation else 0 :].split("|")))
        if "" in names or any(re.match("not_?:", name) for name in names):
            raise DataError(f"the label {text!r} is not a class, alternatives (a|b) or not:CLASS")
        return cls(names, bool(negation))

    def allowed(self, classes: Mapping[str, str]) -> frozenset[str]:
        """The classes that it allows, given their names by spelling key. An unknown name stays as it is."""
        named = frozenset(classes.get(spelling_key(name), name) for name in self.names)
        return frozenset(classes.values()) - named if self.negated else named
