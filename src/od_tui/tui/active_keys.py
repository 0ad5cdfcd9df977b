"""The actions that work on a screen right now, with the keys that the user gave them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

from od_tui.tui.actions import key_label

# These come after a screen's own actions.
_LAST_SCOPES = ("tabs", "dialog", "screen", "app")


@dataclass
class ActiveAction:
    node: DOMNode
    binding: Binding
    keys: list[str]

    @property
    def scope(self) -> str:
        return (self.binding.id or "").partition(".")[0]

    @property
    def is_general(self) -> bool:
        return self.scope in _LAST_SCOPES

    @property
    def title(self) -> str:
        return self.binding.group.description if self.binding.group else ""


def active_actions(screen: Screen[Any]) -> list[ActiveAction]:
    """The focused widget's first, the app's last."""
    found: dict[str, ActiveAction] = {}
    for key, (node, binding, enabled, _) in screen.active_bindings.items():
        if binding.id and enabled:
            found.setdefault(binding.id, ActiveAction(node, binding, [])).keys.append(key_label(key))
    return sorted(found.values(), key=lambda a: _LAST_SCOPES.index(a.scope) if a.is_general else -1)
