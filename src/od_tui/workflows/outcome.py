"""Read what a run came to, for evals and comparisons."""

from __future__ import annotations

from od_tui.backends.protocol import Backend
from od_tui.core.files import decode_text
from od_tui.sessions.fold import fold
from od_tui.sessions.records import Run
from od_tui.sessions.state import RunState, Signal, TextBlock


def state_of(backend: Backend, run: Run) -> RunState:
    return fold(run, backend.runs.events(run.id))


def last_signals(state: RunState) -> dict[str, Signal]:
    """Each signal as the last stage that knew it left it."""
    return {
        name: signal
        for stage in state.stages
        for name, signal in stage.signals.items()
        if signal.value is not None
    }


def reply_of(state: RunState) -> str:
    return "\n\n".join(b.text for b in state.blocks if isinstance(b, TextBlock) and not b.depth and b.text)


def text_unless_binary(content: bytes) -> str | None:
    """None for a binary file."""
    text = decode_text(content)
    return None if "\0" in text else text
