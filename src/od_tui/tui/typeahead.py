"""Hand keys to the app one at a time.

Over a slow link keys arrive in bursts. Textual gives a whole burst to the widget that had the focus when it
came, so in "/deck" the "d" would be taken for a command and not for a search.
"""

from __future__ import annotations

import asyncio
import contextlib
from typing import Any

from textual.app import App
from textual.dom import DOMNode
from textual.events import Event

_SECONDS_FOR_A_WIDGET = 2  # one that is being removed never answers


class Typeahead:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._waiting: asyncio.Queue[Event] = asyncio.Queue()
        self._released: Event | None = None

    @property
    def is_idle(self) -> bool:
        return self._released is None and self._waiting.empty()

    def holds(self, event: Event) -> bool:
        """Take `event` to be posted again in its turn, unless this is its turn."""
        if event is self._released:
            return False
        self._waiting.put_nowait(event)
        return True

    async def release_in_turn(self) -> None:
        app = self._app
        while True:
            self._released = await self._waiting.get()
            route = (app.focused or app.screen).ancestors_with_self
            app.post_message(self._released)
            await _caught_up(app)
            # Once for the key, and once for what the widget says about it.
            for node in (*route, *route):
                await _caught_up(node)
            if app.screen_stack and app.screen not in route:
                await _caught_up(app.screen)
                await _caught_up(app)
            self._released = None


async def _caught_up(node: DOMNode) -> None:
    reached = asyncio.Event()
    if node.is_attached and node.call_later(reached.set):
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_A_WIDGET):
                await reached.wait()
