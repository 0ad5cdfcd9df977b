"""Run a program on a real pseudo-terminal, type at it, and read its screen as a terminal would show it."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import time

import pyte

from support.sandbox import OD_TUI
from support.waiting import PATIENCE

KEYS = {
    "enter": "\r",
    "tab": "\t",
    "space": " ",
    "escape": "\x1b[27u",  # a bare escape could run into the key after it
    "backspace": "\x7f",
    "shift+tab": "\x1b[Z",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
} | {f"ctrl+{letter}": chr(ord(letter) - 96) for letter in "abcdefghijklmnopqrstuvwxyz"}

# Keyboard-protocol switches, mode queries and pointer shapes, which pyte would print as text.
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>=][0-9;]*u|\x1b\[\?[0-9;]*\$p|\x1b\]22;[\w-]*\x07")
_UNFINISHED = re.compile(rb"\x1b(\[[^@-~]*)?$")
_MODE = re.compile(rb"\x1b\[\?(\d+)([hl])")
# Runs in the new session, since only a session's leader can adopt a terminal.
_ADOPT = """import fcntl, os, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
os.execvp(sys.argv[1], sys.argv[1:])"""


def open_terminal(sandbox, *arguments, size=(80, 24), env=None):
    """`od-tui ARGUMENTS` in the sandbox. Use it in a `with`."""
    return Terminal([*OD_TUI, *map(str, arguments)], sandbox.env | (env or {}), sandbox.cwd, size)


class Terminal:
    def __init__(self, command, env, cwd, size=(80, 24)):
        self.raw = bytearray()  # every byte that was read so far
        self.screen = pyte.Screen(*size)
        self._parser = pyte.ByteStream(self.screen)
        self._unparsed = b""
        self._master, self._slave = pty.openpty()
        self.resize(*size)
        self._first_settings = termios.tcgetattr(self._slave)
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _ADOPT, *command],
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            cwd=cwd,
            env=env,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        """Close the terminal, as a dropped connection does."""
        for descriptor in (self._master, self._slave):
            if descriptor is not None:
                os.close(descriptor)
        self._master = self._slave = None

    @property
    def text(self):
        lines = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(line[x].data for x in range(self.screen.columns)) for line in lines)

    @property
    def bells(self):
        """A bell character that only ends an escape sequence does not ring."""
        return re.sub(rb"\x1b\][^\x07\x1b]*\x07", b"", self.raw).count(b"\x07")

    @property
    def is_restored(self):
        """Line editing and echo are back, the cursor shows, and the app's screen and mouse modes are off."""
        modes = {int(number): state == b"h" for number, state in _MODE.findall(self.raw)}
        left_on = [number for number in (1049, 1000, 1003, 1004, 1006, 2004) if modes.get(number)]
        return termios.tcgetattr(self._master) == self._first_settings and modes.get(25, True) and not left_on

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def type(self, text):
        os.write(self._master, text.encode())

    def press(self, *keys):
        self.type("".join(key if len(key) == 1 else KEYS[key] for key in keys))

    def read(self, seconds=0.05):
        """Take in what the program wrote, waiting that long for a first byte. Returns the byte count."""
        before = len(self.raw)
        with contextlib.suppress(OSError):  # the program has closed its end
            while select.select([self._master], [], [], seconds)[0] and (
                data := os.read(self._master, 65536)
            ):
                self.raw += data
                seconds = 0
        data = self._unparsed + self.raw[before:]
        cut = match.start() if (match := _UNFINISHED.search(data)) else len(data)
        self._parser.feed(_UNKNOWN_TO_PYTE.sub(b"", data[:cut]))
        self._unparsed = data[cut:]
        return len(self.raw) - before

    def until(self, condition, what="the condition"):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            has_ended = self.process.poll() is not None
            if not self.read() and has_ended and not condition():
                raise AssertionError(f"the program ended before {what}:\n{self.text}")
            assert time.monotonic() < deadline, f"gave up waiting for {what}:\n{self.text}"
        return result

    def see(self, *texts):
        self.until(lambda: all(text in self.text for text in texts), repr(texts))

    def see_no(self, text):
        self.until(lambda: text not in self.text, f"{text!r} to go")

    def wait_for_exit(self):
        self.until(lambda: self.process.poll() is not None, "the program's end")
        self.read(0)
        return self.process.returncode
