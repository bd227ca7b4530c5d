"""LIME's picture of why a leaf got its class."""

import threading
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from cottonscout.errors import CottonscoutError
from cottonscout.explain import AGAINST, FOR, CancelledError, Explainer, Explanation
from cottonscout.photos import Pixels
from cottonscout.tui.painting import plain, with_evidence
from cottonscout.tui.screens.page import Page
from cottonscout.tui.widgets.panel import Panel, Part, bar, lines, text
from cottonscout.tui.widgets.picture import Picture


class ExplainScreen(Page):
    HEADING = "Explain"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "switch_overlay", "Overlay"),
        Binding("escape,backspace", "app.pop_screen", "Cancel or back", key_display="esc"),
    ]

    def __init__(self, frame: Pixels, class_name: str, tier: str, model: str) -> None:
        """`tier` and `model` are those that gave the answer."""
        super().__init__()
        self._frame, self._class_name, self._tier, self._model = frame, class_name, tier, model
        self._picture, self._side = Picture(), Panel(id="side")
        self._cancel = threading.Event()
        self._progress = 0.0
        self._explanation: Explanation | None = None
        self._fault: str | None = None
        self._overlaid = True

    def compose_body(self) -> ComposeResult:
        with Horizontal(id="body"):
            yield self._picture
            yield self._side

    def on_mount(self) -> None:
        self._show()
        self.set_interval(0.1, self._show_words)
        self.call_after_refresh(self._explain)

    def on_unmount(self) -> None:
        self._cancel.set()

    @work(thread=True, name="explain")
    def _explain(self) -> None:
        session = self.session
        tiers = [diagnoser for name, diagnoser in session.tiers.items() if name == self._tier]
        diagnoser = tiers[0] if tiers else session.tiers[session.governor.best_tier]
        try:
            if self._class_name not in session.bundle.manifest.class_names:
                raise CottonscoutError(f"{self._model} answered, and the model now in use lacks that class.")
            self._explanation = Explainer(diagnoser).explain(
                self._frame, self._class_name, partial(setattr, self, "_progress"), self._cancel
            )
        except CancelledError:
            return
        except CottonscoutError as error:
            self._fault = str(error)
        self.call_later(self._show)

    def _show(self) -> None:
        frame, explanation = self._frame, self._explanation if self._overlaid else None
        self._picture.show(
            frame, partial(with_evidence, frame, explanation) if explanation else partial(plain, frame)
        )
        self._show_words()

    def _show_words(self) -> None:
        rows: list[Part]
        if self._fault:
            rows = [("No explanation", "bold $accent"), self._fault]
        elif self._explanation is None:
            rows = [
                ("Working", "bold $accent"),
                "Hiding parts of the leaf, and watching the answer move.",
                "",
                text(bar(self._progress, 24), f" {self._progress:.0%}"),
            ]
        else:
            rows = [(self._explanation.caption, "bold"), ""]
            if self._model != self.session.bundle.id:
                rows += [f"{self._model} gave this answer. {self.session.bundle.id} stands in for it.", ""]
            rows += [
                text((" + + ", f"black on rgb{FOR}"), " for this class"),
                text((" - - ", f"white on rgb{AGAINST}"), " against it"),
                "",
                ("If the evidence is not on the signs that you can see, doubt the answer.", "$faint"),
            ]
        self._side.show(lines(*rows), layout=False)

    def action_switch_overlay(self) -> None:
        self._overlaid = not self._overlaid
        self._show()
