"""Know a process again later, and end it with everything that it started."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import psutil

# Descendants inherit this variable, so it finds those whose parents are gone.
OWNER_VARIABLE = "OD_TUI_OWNER"

_SECONDS_TO_KILL = 2.0
_SECONDS_TO_GIVE_UP = 3.5
_SECONDS_TO_SETTLE = 0.4
_SECONDS_OF_A_NEW_PROCESS = 5
_PR_SET_CHILD_SUBREAPER = 36


class ProcessRef(NamedTuple):
    """`started` tells a process from a later one with the same id. It is only good for comparing."""

    pid: int
    started: float


def identify(pid: int) -> ProcessRef | None:
    """None where there is no such process, or it has ended and only waits to be reaped."""
    if sys.platform == "linux":
        return _identify_on_linux(pid)
    import psutil

    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return ProcessRef(pid, process.create_time())
    return None


def _identify_on_linux(pid: int) -> ProcessRef | None:
    """psutil's start time moves when the clock is set, so use the boot's id and the ticks since boot."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    if not fields or fields[0] in (b"Z", b"X"):
        return None
    boot = 0
    with contextlib.suppress(OSError):
        boot = int(Path("/proc/sys/kernel/random/boot_id").read_text()[:4], 16)
    return ProcessRef(pid, float(boot * 2**36 + int(fields[19])))


def orphan_adopter() -> Callable[[], object] | None:
    """A `preexec_fn` that keeps a child's daemons among its descendants. None where the system has no way."""
    if sys.platform != "linux":
        return None
    import ctypes

    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


async def end_tree(pid: int) -> None:
    """End a child of this process, its descendants, and what is left in its session if it led one."""
    import asyncio

    root = identify(pid)
    await asyncio.to_thread(_end, {root} if root else set(), {pid}, None)


def end_processes(refs: Iterable[ProcessRef], marker: str | None = None) -> None:
    """End those of `refs` that still run, each process that `marker` owns, and all their descendants."""
    living = _living(ProcessRef(*ref) for ref in refs)
    if living or marker:
        _end(living, {ref.pid for ref in living}, marker)


def _end(roots: set[ProcessRef], sessions: set[int], marker: str | None) -> None:
    began = time.monotonic()
    warned: set[ProcessRef] = set()
    # Look before each signal: once a parent has ended, nothing links its children to it.
    while targets := _find_remaining(roots | warned, sessions, marker):
        waited = time.monotonic() - began
        if warned and waited >= _SECONDS_TO_KILL:
            _signal(targets, signal.SIGKILL)
            if waited >= _SECONDS_TO_GIVE_UP:
                return
        else:
            _signal(targets - warned, signal.SIGTERM)
        warned |= targets
        time.sleep(0.05)


def _living(refs: Iterable[ProcessRef]) -> set[ProcessRef]:
    return {ref for ref in refs if identify(ref.pid) == ref}


def _find_remaining(known: set[ProcessRef], sessions: set[int], marker: str | None) -> set[ProcessRef]:
    """One look can miss a process that forks or execs meanwhile, so "none" takes two clear looks in a row."""
    deadline = time.monotonic() + _SECONDS_TO_SETTLE
    clear_looks = 0
    while clear_looks < 2:
        family, is_in_doubt = _find_family(known, sessions, marker)
        if family:
            return family
        if is_in_doubt and time.monotonic() < deadline:
            clear_looks = 0
            time.sleep(0.02)
        else:
            clear_looks += 1
    return set()


def _find_family(
    known: set[ProcessRef], sessions: set[int], marker: str | None
) -> tuple[set[ProcessRef], bool]:
    """Those found, and whether the owner of some other process could not be read yet."""
    import psutil

    pending = [ref.pid for ref in _living(known)]
    children: dict[int, list[int]] = {}
    is_in_doubt = False
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(pid)
            if os.getsid(pid) in sessions:
                pending.append(pid)
            elif marker:
                environment = process.environ()  # reads as empty in the middle of an exec
                is_in_doubt |= not environment and _is_new_program(process)
                if environment.get(OWNER_VARIABLE) == marker:
                    pending.append(pid)
    family: set[int] = set()
    while pending:
        pid = pending.pop()
        if pid not in family and pid != os.getpid():
            family.add(pid)
            pending += children.get(pid, [])
    return {ref for pid in family if (ref := identify(pid))}, is_in_doubt


def _is_new_program(process: psutil.Process) -> bool:
    is_kernel_thread = process.ppid() == 2 and os.getsid(process.pid) == 0
    is_new = time.time() - process.create_time() < _SECONDS_OF_A_NEW_PROCESS
    return is_new and not is_kernel_thread and identify(process.pid) is not None


def _signal(refs: Iterable[ProcessRef], number: signal.Signals) -> None:
    for ref in sorted(refs, key=lambda ref: ref.started):  # parents first, so that they can tidy up
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(ref.pid, number)
