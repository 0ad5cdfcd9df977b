"""HTTP to one daemon: the token, retries, errors, and whether it answers."""

from __future__ import annotations

import json
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, get_args
from urllib.parse import urlsplit
from weakref import WeakSet

from od_tui import __version__
from od_tui.backends.daemon.address import is_loopback, normalize_url, read_token
from od_tui.backends.daemon.errors import UNREACHABLE, read_error, unreachable, unsupported
from od_tui.backends.daemon.relay import Halt
from od_tui.backends.protocol import Connection, Feature
from od_tui.core.errors import OdError
from od_tui.core.redact import SHORTEST_SECRET

if TYPE_CHECKING:
    import httpx

HEALTH = "/api/health"
NOT_A_DAEMON = "what answers there is not Open Design's API"
CONNECT_SECONDS = 5
READ_SECONDS = 60  # a live stream is never silent for this long: keepalives come every 25 s at most
PROBE_SECONDS = 10
RETRY_DELAYS = (0.05, 0.2, 0.5, 1.0)


@dataclass(frozen=True)
class Peer:
    """What the daemon says about itself."""

    version: str
    is_od_tui: bool
    features: frozenset[Feature]


class Frame(NamedTuple):
    id: int | None
    event: str
    data: dict[str, Any]


OPENED = Frame(None, "", {})  # the first item of every stream


class Backoff:
    FIRST, LONGEST = 0.05, 5.0

    def __init__(self) -> None:
        self._delay = 0.0

    def reset(self) -> None:
        self._delay = 0.0

    def wait(self, halt: threading.Event) -> None:
        halt.wait(self._delay)
        self._delay = min(self.LONGEST, self._delay * 2 or self.FIRST)


class Api:
    def __init__(self, url: str, token: str | None) -> None:
        self.url = normalize_url(url)
        self.token = read_token(token)
        self.connection: Connection = "connecting"
        self.known_peer: Peer | None = None
        self.closed = threading.Event()
        self._client: httpx.Client | None = None
        self._links: WeakSet[socket.socket] = WeakSet()
        self._lock = threading.Lock()

    def peer(self) -> Peer:
        return self.known_peer or self.probe()

    def probe(self) -> Peer:
        try:
            health = self.call("GET", HEALTH, timeout=PROBE_SECONDS)
        except OdError as error:
            if error.code != "unsupported":
                raise
            raise unreachable(self.url, NOT_A_DAEMON) from error
        is_od_tui = health.get("server") == "od-tui"
        offered = health.get("features", []) if is_od_tui else []
        features = frozenset(feature for feature in get_args(Feature) if feature in offered)
        self.known_peer = Peer(str(health.get("version", "")), is_od_tui, features)
        return self.known_peer

    def is_od_tui(self) -> bool:
        return self.peer().is_od_tui

    def require(self, feature: Feature, what: str) -> None:
        if feature not in self.peer().features:
            raise unsupported(self.url, what)

    def get(self, path: str, **query: object) -> dict[str, Any]:
        return self.call("GET", path, params={k: v for k, v in query.items() if v is not None})

    def post(self, path: str, body: Mapping[str, Any] | None = None, *, repeatable: bool = False) -> Any:
        return self.call("POST", path, json=body or {}, repeatable=repeatable)

    def call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        return self.read_json(self.fetch(method, path, **options))

    def read_json(self, response: httpx.Response) -> dict[str, Any]:
        if (reply := _json_object(self._without_token(response.text))) is None:
            raise unreachable(self.url, NOT_A_DAEMON)
        return reply

    def fetch(self, method: str, path: str, *, repeatable: bool = False, **options: Any) -> httpx.Response:
        """A request that is safe to repeat is sent again when the link drops under it."""
        import httpx

        if path != HEALTH:
            self.peer()  # so that its features are known once it has answered anything
        delays = iter(RETRY_DELAYS if repeatable or method == "GET" else ())
        may_have_arrived = False
        while True:
            try:
                with self.open(method, path, **options) as response:
                    response.read()
                    return response
            except OdError as error:
                cause = error.__cause__
                may_have_arrived |= not isinstance(cause, httpx.ConnectError | httpx.TimeoutException)
                delay = next(delays, None)
                if error.code != UNREACHABLE or not may_have_arrived or delay is None or self.closed.is_set():
                    raise
                time.sleep(delay)

    @contextmanager
    def open(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """A reply that is no error, with its body still to be read."""
        import httpx

        try:
            options["extensions"] = {"trace": self._note_link}
            with self._http().stream(method, self.url + path, **options) as response:
                if not response.is_success and response.status_code != httpx.codes.NOT_MODIFIED:
                    raise self._error(path, response)
                self.connection = "connected"
                yield response
        except (httpx.RequestError, httpx.InvalidURL) as error:
            cause = "it does not answer" if isinstance(error, httpx.TimeoutException) else str(error)
            self._lost()
            raise unreachable(self.url, self._without_token(cause).rstrip(".")) from error

    def frames(self, method: str, path: str, halt: Halt, after: int = 0, **options: Any) -> Iterator[Frame]:
        """One connection to an event stream. A frame whose data is no JSON object comes with none."""
        import httpx
        from httpx_sse import EventSource, SSEError

        headers = {"Accept": "text/event-stream"} | ({"Last-Event-ID": str(after)} if after else {})
        with self.open(method, path, headers=headers, **options) as response:
            link = response.extensions["network_stream"].get_extra_info("socket")
            with halt.interrupting(lambda: _hang_up(link)):
                yield OPENED
                try:
                    for sse in EventSource(response).iter_sse():
                        if sse.data:
                            frame_id = int(sse.id) if sse.id.isascii() and sse.id.isdigit() else None
                            yield Frame(
                                frame_id, sse.event, _json_object(self._without_token(sse.data)) or {}
                            )
                except SSEError as error:
                    raise OdError("daemon-error", f"{self.url}{path} is not an event stream.") from error
                except httpx.RequestError:
                    if not halt.is_set():
                        raise

    def close(self) -> None:
        """Also ends the calls that other threads have under way."""
        self.closed.set()
        with self._lock:
            client, self._client = self._client, None
            for link in self._links:
                _hang_up(link)
        if client:
            client.close()

    def _note_link(self, step: str, details: dict[str, Any]) -> None:
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            with self._lock:
                self._links.add(details["return_value"].get_extra_info("socket"))

    def _http(self) -> httpx.Client:
        import httpx

        with self._lock:
            if self.closed.is_set():
                raise OdError("closed", f"The connection to {self.url} was closed.")
            if self._client is None:
                authorization = {"Authorization": f"Bearer {self.token}"} if self.token else {}
                self._client = httpx.Client(
                    headers={"User-Agent": f"od-tui/{__version__}"} | authorization,
                    timeout=httpx.Timeout(READ_SECONDS, connect=CONNECT_SECONDS),
                    # Both kinds of daemon drop an idle connection after 5 s. Let go of it first.
                    limits=httpx.Limits(max_connections=None, keepalive_expiry=3),
                    trust_env=not is_loopback(urlsplit(self.url).hostname or ""),
                )
            return self._client

    def _error(self, path: str, response: httpx.Response) -> OdError:
        response.read()
        body = self._without_token(response.text)
        if response.is_redirect:  # not followed, since the token would go along
            body = f"It has moved to {self._without_token(response.headers.get('location', ''))}"
        is_od_tui = bool(self.known_peer and self.known_peer.is_od_tui)
        error = read_error(
            self.url, path, response.status_code, body, has_token=bool(self.token), is_od_tui=is_od_tui
        )
        if error.code == UNREACHABLE:
            self._lost()
        return error

    def _lost(self) -> None:
        if self.connection == "connected":
            self.connection = "reconnecting"

    def _without_token(self, text: str) -> str:
        return text.replace(self.token, "[redacted]") if len(self.token) >= SHORTEST_SECRET else text


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _hang_up(link: socket.socket) -> None:
    """Closing a socket does not wake the thread that reads it. Shutting it down does."""
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
