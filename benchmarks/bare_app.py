"""The yardstick: the least that a Textual app can be."""

from textual.app import App, ComposeResult
from textual.widgets import Input


class Bare(App[None]):
    def compose(self) -> ComposeResult:
        field = Input(placeholder="bare app ready")
        field.cursor_blink = False
        yield field


Bare().run()
