"""A run's event stream, resumed for as long as it takes."""

from __future__ import annotations

from collections.abc import Iterator

from od_tui.backends.daemon.address import api_path
from od_tui.backends.daemon.api import OPENED, Api, Backoff
from od_tui.backends.daemon.errors import UNREACHABLE
from od_tui.backends.daemon.relay import Halt
from od_tui.core.errors import OdError
from od_tui.sessions.events import Event

CONNECTED = Event(0, "connected", {})
ENDED = ("succeeded", "failed", "canceled")
# How often an ended run's stream must give nothing before we believe that it has nothing more.
FRUITLESS_ATTEMPTS = 5


def resumed_events(api: Api, run_id: str, halt: Halt, after: int = 0) -> Iterator[Event]:
    """Each event after `after`, once and in order, with `CONNECTED` at each connection.

    It stops at `end`, or where a run has ended and its stream has no `end` to give.
    """
    backoff = Backoff()
    has_ended = False
    fruitless = 0
    while not halt.is_set():
        before, saw_last_frame = after, False
        try:
            for frame in api.frames("GET", api_path("runs", run_id, "events"), halt, after):
                if frame is OPENED:
                    yield CONNECTED
                elif frame.id is not None and frame.id > after:
                    after = frame.id
                    yield Event(frame.id, frame.event, frame.data)
                if frame.event == "end":
                    return
                saw_last_frame = frame.id == before  # Open Design repeats it when nothing is newer
        except OdError as error:
            saw_last_frame = False
            if error.code != UNREACHABLE:
                raise
        if after > before:
            backoff.reset()
            fruitless = 0
        elif has_ended and (saw_last_frame or fruitless >= FRUITLESS_ATTEMPTS):
            return
        has_ended = _will_send_no_more(api, run_id)
        fruitless = fruitless + 1 if has_ended else 0
        backoff.wait(halt)


def _will_send_no_more(api: Api, run_id: str) -> bool:
    """Only Open Design leaves a log without an `end`. An od-tui's is always worth waiting for."""
    try:
        return not api.is_od_tui() and api.get(api_path("runs", run_id)).get("status") in ENDED
    except OdError as error:
        if error.code != UNREACHABLE:
            raise
        return False
