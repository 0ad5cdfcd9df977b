"""File operations that keep data private, whole, and inside the folder it belongs to."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from od_tui.core.errors import OdError


def make_private_folder(folder: Path) -> Path:
    """Create `folder`, and any missing parent, for the user's eyes only."""
    missing = list(takewhile(lambda each: not each.is_dir(), [folder, *folder.parents]))
    for each in reversed(missing):
        each.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_atomically(path: Path, content: str | bytes, mode: int = 0o600) -> None:
    """A reader sees the old content or the new, never a part."""
    make_private_folder(path.parent)
    with (
        replacing(path) as partial,
        open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file,
    ):
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path beside `target`, whose file takes its place once the block has ended well."""
    # Not named after the target, whose name may already be as long as a name can be.
    partial = target.with_name(f".od-tui-{os.urandom(4).hex()}.tmp")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def inside(root: Path, relative: str | Path) -> Path:
    """The real path of `relative` under `root`. Refuses one that leaves it by `..` or by a link."""
    try:
        path = Path(os.path.realpath(root / relative))
    except ValueError as error:
        raise OdError("invalid-path", f"{str(relative)!r} is not a valid path: {error}") from error
    if not path.is_relative_to(os.path.realpath(root)):
        raise OdError("invalid-path", f"{str(relative)!r} is outside {root}")
    return path


def decode_text(data: bytes) -> str:
    """Text as people's editors save it: UTF-8, UTF-16 or Windows-1252, any mark and any line ending."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        text = data.decode("utf-32", errors="replace")
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    elif data[:4].count(0) == 2 and 0 in data[:2]:  # UTF-16 without a mark: ASCII has a zero beside it
        text = data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", errors="replace")
    else:
        try:
            text = data.decode("utf-8")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
