"""Text that is only ever text."""

import re

from textual.content import Content
from textual.widgets import Static

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

Part = str | tuple[str, str] | Content


def text(*parts: Part) -> Content:
    """Join strings and (string, style) pairs, without markup or anything that a terminal would act on."""
    content = Content.assemble(*parts)
    return Content(_CONTROLS.sub(" ", content.plain), list(content.spans))


def lines(*rows: Part) -> Content:
    return Content("\n").join(map(text, rows))


def cell(words: str, width: int) -> str:
    """Cut or padded to a width on the screen."""
    return Content(" ".join(words.split())).truncate(max(1, width), pad=True).plain


def bar(share: float, width: int) -> Content:
    filled = round(share * width)
    return text(("■" * filled, "$accent"), ("·" * (width - filled), "$faint"))


class Panel(Static):
    """Redraws only when its text changes, which most frames do not make it do."""

    def __init__(self, content: Part = "", id: str | None = None, classes: str | None = None) -> None:
        self._text = text(content)
        super().__init__(self._text, id=id, classes=classes, markup=False)

    def show(self, content: Part, layout: bool = True) -> None:
        content = text(content)
        if not content.is_same(self._text):
            self._text = content
            self.update(content, layout=layout)
