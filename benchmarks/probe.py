"""One program on one pty. Output is stamped as it arrives, so reading the screen costs no measured time."""

from __future__ import annotations

import fcntl
import os
import pty
import queue
import re
import signal
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
import pyte

_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>=][0-9;]*u|\x1b\[\?[0-9;]*\$p")
_PATIENCE = 60
MIB = 1024**2


class Probe:
    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], cwd: Path, size: tuple[int, int] = (120, 40)
    ) -> None:
        self.bytes_written = 0
        self._screen = pyte.Screen(*size)
        self._parser = pyte.ByteStream(self._screen)
        self._chunks: queue.Queue[tuple[float, bytes]] = queue.Queue()
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.started = time.monotonic()
        self._process = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, cwd=cwd, env=env, start_new_session=True
        )
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> Probe:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._reader.join(2)
        os.close(self._master)

    def _read(self) -> None:
        with suppress(OSError):
            while data := os.read(self._master, 65536):
                self._chunks.put((time.monotonic(), data))
                self.bytes_written += len(data)

    @property
    def text(self) -> str:
        rows = (self._screen.buffer[y] for y in range(self._screen.lines))
        return "\n".join("".join(row[x].data for x in range(self._screen.columns)) for row in rows)

    @property
    def memory(self) -> float:
        """Resident, in MiB."""
        return psutil.Process(self._process.pid).memory_info().rss / MIB

    def send(self, keys: str) -> float:
        sent = time.monotonic()
        os.write(self._master, keys.encode())
        return sent

    def see(self, *wanted: str) -> float:
        """When the output arrived after which the screen showed all of `wanted`."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with suppress(queue.Empty):
                arrived, data = self._chunks.get(timeout=1)
                self._parser.feed(_UNKNOWN_TO_PYTE.sub(b"", data))
                if all(part in self.text for part in wanted):
                    return arrived
        raise TimeoutError(f"never saw {wanted} on:\n{self.text}")

    def time(self, keys: str, *wanted: str) -> float:
        """Seconds from typing `keys` to seeing `wanted`."""
        sent = self.send(keys)
        return self.see(*wanted) - sent

    def rest(self, seconds: float) -> None:
        """Let the program finish what it began, and catch up with its output."""
        time.sleep(seconds)
        for _ in range(self._chunks.qsize()):
            self._parser.feed(_UNKNOWN_TO_PYTE.sub(b"", self._chunks.get()[1]))

    def idle(self, seconds: float) -> tuple[int, float]:
        """The bytes written and the percentage of a core used while it is left alone."""
        process = psutil.Process(self._process.pid)
        written, used = self.bytes_written, sum(process.cpu_times()[:2])
        time.sleep(seconds)
        return self.bytes_written - written, 100 * (sum(process.cpu_times()[:2]) - used) / seconds
