"""Filled forms that are saved under a name, one JSON file each."""

from __future__ import annotations

import fcntl
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from od_tui.core.codec import from_json, to_json
from od_tui.core.errors import OdError
from od_tui.core.files import decode_text, make_private_folder, write_atomically
from od_tui.core.home import Home
from od_tui.plugins.model import Plugin
from od_tui.sessions.records import RunRequest

FORMAT_VERSION = 1
_NAME = re.compile(r"\w(?:[\w .-]{0,58}\w)?")


@dataclass(frozen=True)
class Automation:
    """How `od-tui serve` may start a preset, and who hears of the result."""

    interval_ms: int | None = None
    started: bool = False  # the interval is in force
    last_due_at: int = 0  # the interval counts from here
    secret_digest: str | None = None  # of the webhook's secret; None means that it has no webhook
    result_url: str | None = None


@dataclass(frozen=True)
class Preset:
    name: str
    request: RunRequest
    plugin_id: str = ""  # `request.plugin` may be a folder
    automation: Automation = Automation()


class Presets:
    def __init__(self, home: Home) -> None:
        self._folder = home.presets

    def all(self) -> list[Preset]:
        """By name. A file that cannot be read is left out, and `problems` says why."""
        presets = []
        for name in self.names():
            with suppress(OdError):
                presets.append(self.get(name))
        return presets

    def names(self) -> list[str]:
        names = (path.stem for path in self._folder.glob("*.json"))
        return sorted(filter(_NAME.fullmatch, names), key=str.casefold)

    def problems(self) -> list[str]:
        problems = []
        for name in self.names():
            try:
                self.get(name)
            except OdError as error:
                problems.append(error.message)
        return problems

    def get(self, name: str) -> Preset:
        path = self._existing_file(name)
        try:
            return _parse(name, decode_text(path.read_bytes()))
        except (OSError, ValueError, TypeError, RecursionError) as error:
            raise OdError("invalid-preset", f"{path} cannot be read: {error}") from error

    def save(self, name: str, request: RunRequest, plugin: Plugin | None = None) -> Preset:
        """Replaces a preset of that name, and keeps its automation.

        Given the plugin, paths are made absolute, so that the preset runs from any folder. Grants are
        never saved: only a stored grant is asked for again when what it would run changes.
        """
        name = name.strip()
        check_name(name)
        request = replace(request, grants=(), session_id=None, request_id=None, unattended=False)
        plugin_id = plugin.id if plugin else os.path.basename(request.plugin or "")
        with self._locked():
            try:
                automation = self.get(name).automation
            except OdError:
                automation = Automation()
            request = _anchored(request, plugin) if plugin else request
            return self._write(Preset(name, request, plugin_id, automation))

    def automate(self, name: str, **changes: int | bool | str | None) -> Preset:
        """Change some fields of a preset's `Automation`."""
        with self._locked():
            preset = self.get(name)
            automation = replace(preset.automation, **changes)  # type: ignore[arg-type]
            return self._write(replace(preset, automation=automation))

    def remove(self, name: str) -> None:
        with self._locked():
            self._existing_file(name).unlink()

    def _existing_file(self, name: str) -> Path:
        path = self._folder / f"{name}.json"
        if not (_NAME.fullmatch(name) and path.is_file()):
            raise OdError("preset-not-found", f"Preset {name!r} was not found. See 'od-tui preset list'.")
        return path

    def _write(self, preset: Preset) -> Preset:
        record = {"formatVersion": FORMAT_VERSION} | to_json(preset)
        del record["name"]  # the file's name is the preset's
        write_atomically(self._folder / f"{preset.name}.json", json.dumps(record, indent=2) + "\n")
        return preset

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """A server and a terminal may change the same preset."""
        folder = os.open(make_private_folder(self._folder), os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise OdError(
            "bad-usage",
            f"{name!r} cannot name a preset. Use up to 60 letters, digits, spaces, dots and dashes, "
            "with a letter or digit at each end.",
        )


def _parse(name: str, text: str) -> Preset:
    record = json.loads(text)
    version = record.get("formatVersion") if isinstance(record, dict) else None
    if not isinstance(version, int):
        raise ValueError("it has no formatVersion")
    if version > FORMAT_VERSION:
        raise ValueError("it was written by a newer od-tui")
    preset = from_json(Preset, record | {"name": name})
    numbers = (preset.automation.interval_ms, preset.automation.last_due_at, preset.request.max_tokens)
    if not all(isinstance(number, int | None) for number in numbers):
        raise ValueError("intervalMs, lastDueAt and maxTokens must be whole numbers")
    return preset


def _anchored(request: RunRequest, plugin: Plugin) -> RunRequest:
    """The same request, whatever the current folder and the command line."""
    files = {field.name for field in plugin.inputs if field.type == "file"}
    inputs = {
        name: _absolute(value) if name in files and value and isinstance(value, str) else value
        for name, value in request.inputs.items()
    }
    found_from_here = plugin.summary.source in ("named", "project")
    return replace(
        request,
        plugin=_absolute(plugin.summary.path) if found_from_here else plugin.id,
        inputs=inputs,
        workdir=request.workdir and _absolute(request.workdir),
    )


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))
