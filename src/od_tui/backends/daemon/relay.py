"""Run something that blocks on the network in a thread, so that whoever waits for it can always stop."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from od_tui.core.errors import OdError

T = TypeVar("T")

STOP_CHECK_SECONDS = 0.2
MAX_BATCH = 5000


class Halt(threading.Event):
    """An event that also interrupts what is under way, such as a read from a silent socket."""

    def __init__(self) -> None:
        super().__init__()
        self._interrupts: list[Callable[[], None]] = []

    def set(self) -> None:
        super().set()
        for interrupt in list(self._interrupts):
            interrupt()

    @contextmanager
    def interrupting(self, interrupt: Callable[[], None]) -> Iterator[None]:
        self._interrupts.append(interrupt)
        try:
            if self.is_set():
                interrupt()
            yield
        finally:
            self._interrupts.remove(interrupt)


class _Finished:
    def __init__(self, error: Exception | None = None) -> None:
        self.error = error


class Relay(Generic[T]):
    """What some producers yield, each from its own thread. It is over when the first of them ends."""

    def __init__(self, *producers: Callable[[Halt], Iterable[T]]) -> None:
        self._halt = Halt()
        self._queue: SimpleQueue[T | _Finished] = SimpleQueue()
        self._finished: _Finished | None = None
        for produce in producers:
            threading.Thread(target=self._pump, args=(produce,), name="relay", daemon=True).start()

    def _pump(self, produce: Callable[[Halt], Iterable[T]]) -> None:
        try:
            for item in produce(self._halt):
                if self._halt.is_set():
                    break
                self._queue.put(item)
        except Exception as error:
            self._queue.put(_Finished(error))
        else:
            self._queue.put(_Finished())

    def take(self, timeout: float) -> list[T] | None:
        """All that is waiting: empty after `timeout`, and None once it is over. Raises what a producer did."""
        items: list[T] = []
        while not self._finished and len(items) < MAX_BATCH:
            try:
                item = self._queue.get(block=not items, timeout=timeout)
            except Empty:
                return items
            if isinstance(item, _Finished):
                self._finished = item
            else:
                items.append(item)
        if not items and self._finished and self._finished.error:
            raise self._finished.error
        return items or None

    def batches(self, *stops: threading.Event) -> Iterator[list[T]]:
        try:
            while not any(stop.is_set() for stop in stops):
                if (items := self.take(STOP_CHECK_SECONDS)) is None:
                    return
                if items:
                    yield items
        except OdError:
            if not any(stop.is_set() for stop in stops):  # or else stopping is what caused it
                raise
        finally:
            self.close()

    def close(self) -> None:
        self._halt.set()
