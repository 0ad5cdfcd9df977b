"""What changed between two checkpoints."""

from __future__ import annotations

import difflib
from typing import Literal

from od_tui.sessions.objects import Manifest, Objects, changed_paths
from od_tui.sessions.records import FileChange

LARGEST_COMPARED = 1024**2


def diff(objects: Objects, before: Manifest, after: Manifest) -> list[FileChange]:
    changes = []
    for path in sorted({*changed_paths(before, after), *(before.keys() - after.keys())}):
        kind: Literal["added", "modified", "deleted"]
        kind = "added" if path not in before else "modified" if path in after else "deleted"
        old, new = _text(objects, before, path), _text(objects, after, path)
        changes.append(
            FileChange(path, kind) if old is None or new is None else text_change(path, kind, old, new)
        )
    return changes


def text_change(path: str, kind: Literal["added", "modified", "deleted"], old: str, new: str) -> FileChange:
    lines = list(
        difflib.unified_diff(old.splitlines(), new.splitlines(), f"a/{path}", f"b/{path}", lineterm="")
    )
    marks = [line[:1] for line in lines[2:]]
    return FileChange(path, kind, "\n".join(lines), marks.count("+"), marks.count("-"))


def _text(objects: Objects, files: Manifest, path: str) -> str | None:
    """Empty for a file that is not there; None for one that cannot be compared."""
    if path not in files:
        return ""
    source = objects.path(files[path].digest)
    if source is None or source.stat().st_size > LARGEST_COMPARED:
        return None
    content = source.read_bytes()
    return None if b"\0" in content else content.decode(errors="replace")
