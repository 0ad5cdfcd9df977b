"""Draw code, and a tool's output, beside a bar."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from textual.content import Content, Span

from od_tui.tui import glyphs
from od_tui.tui.run.look import ACCENT, BAD, FAINT, GOOD, PRIMARY, WARN
from od_tui.tui.run.transcript.lines import Line, fold, indent
from od_tui.tui.widgets.paint import MUTED

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Few colours, all from the theme: each change of colour costs some forty bytes on a slow link.
_TOKEN_STYLES = {
    "Token.Comment": MUTED,
    "Token.Keyword": PRIMARY,
    "Token.Name.Tag": PRIMARY,
    "Token.Name.Attribute": ACCENT,
    "Token.Name.Function": ACCENT,
    "Token.Name.Class": ACCENT,
    "Token.Literal.String": GOOD,
    "Token.Literal.Number": WARN,
    "Token.Generic.Inserted": GOOD,
    "Token.Generic.Deleted": BAD,
}


def draw_code(code: str, language: str, width: int) -> list[Line]:
    return indent(fold(_highlight(code, language), width - 2), Content.styled(f"{glyphs.BAR} ", FAINT))


def _highlight(code: str, language: str) -> Content:
    if not (lexer := _find_lexer(language.lower()) if language else None):
        return Content(code)
    spans = []
    position = 0
    for _, token, text in lexer.get_tokens_unprocessed(code + "\n"):
        if position < len(code) and (style := _style_of(str(token))):
            spans.append(Span(position, min(position + len(text), len(code)), style))
        position += len(text)
    return Content(code, spans).simplify()


@lru_cache(maxsize=256)
def _style_of(token: str) -> str | None:
    return next((style for name, style in _TOKEN_STYLES.items() if token.startswith(name)), None)


@lru_cache(maxsize=64)
def _find_lexer(language: str) -> Lexer | None:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None
