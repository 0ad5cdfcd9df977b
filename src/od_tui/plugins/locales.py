"""Pick the text that is in the user's language."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from od_tui.plugins.nodes import Node


def user_locale(setting: str | None = None) -> str:
    """Such as `pt-br`: from the setting, or else from the environment."""
    variables = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    locale = _tag(setting or next(filter(None, variables), ""))
    return "en" if locale in ("", "c", "posix") else locale


def localized(node: Node, locale: str, translations: Node | None = None) -> str:
    """`node` is text or a map of locale to text; `translations` is such a map beside it."""
    texts = node.members()
    plain = "" if isinstance(node.value, dict) else node.text()
    if translations is not None:
        texts |= translations.table().members()
    by_tag = {_tag(key): text for key, text in texts.items()}
    regional = (tag for tag in by_tag if tag.startswith(f"{locale}-"))
    for tag in (locale, locale.partition("-")[0], *regional, "en"):
        if tag in by_tag and (text := by_tag[tag].text()):
            return text
    return plain or next(filter(None, (text.text() for text in by_tag.values())), "")


def _tag(locale: str) -> str:
    if "." in locale or "@" in locale:
        locale = re.split("[.@]", locale)[0]
    return locale.strip().lower().replace("_", "-")
