"""Draw code, and a tool's output, beside a bar."""

from __future__ import annotations

from textual.content import Content

from od_tui.tui import glyphs
from od_tui.tui.files.syntax import highlight
from od_tui.tui.run.look import FAINT
from od_tui.tui.run.transcript.lines import Line, fold, indent


def draw_code(code: str, language: str, width: int) -> list[Line]:
    return indent(fold(highlight(code, language), width - 2), Content.styled(f"{glyphs.BAR} ", FAINT))
