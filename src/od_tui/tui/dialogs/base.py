from __future__ import annotations

from typing import TypeVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen

from od_tui.tui.dialogs.keys import DIALOG
from od_tui.tui.screen import UsesBackend
from od_tui.tui.widgets import paint
from od_tui.tui.widgets.key_bar import KeyBar

T = TypeVar("T")


class Dialog(ModalScreen[T | None], UsesBackend):
    """A titled box that lists its keys. Subclasses write `compose_body`. Cancelling gives None."""

    BINDINGS = DIALOG.bindings()
    DEFAULT_CSS = """
    Dialog > #dialog {
        width: 68;
        max-width: 100%;
        height: auto;
        max-height: 100%;
        padding: 1 2 0 2;
        background: $background;
        border: round $primary;
        border-title-color: $primary;
        border-title-style: bold;
    }
    """
    SCOPED_CSS = False

    def __init__(self, title: str) -> None:
        super().__init__()
        self._box_title = title

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = paint.line(self._box_title)
            yield from self.compose_body()
            yield KeyBar()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def close(self, result: T | None) -> None:
        """Safe to call twice, as a double click does."""
        if self.is_active:
            self.dismiss(result)

    def action_cancel(self) -> None:
        self.close(None)
