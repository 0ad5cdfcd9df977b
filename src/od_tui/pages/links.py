"""A page's references to other files."""

from __future__ import annotations

import mimetypes
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from od_tui.core.errors import OdError
from od_tui.core.files import inside
from od_tui.pages.document import Page, read_source

CSS_URL = re.compile(r"""url\(\s*(?:"([^"\n]*)"|'([^'\n]*)'|([^'"()\s]*))\s*\)""", re.IGNORECASE)
CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_ELSEWHERE = re.compile(r"//|(?!file:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)


def local_path(link: str, from_file: str) -> str | None:
    """Where `link` leads, relative to the folder being shown. None for the web, data and anchors."""
    path = unquote(re.split("[?#]", link.strip(), maxsplit=1)[0])
    if not path or _ELSEWHERE.match(path) or path.startswith("#"):
        return None
    return posixpath.normpath(posixpath.join(posixpath.dirname(from_file), path).lstrip("/"))


def published_file(root: Path, path: str) -> Path | None:
    """The file that a browser may have for `path`: inside `root`, and not hidden as `.env` and `.git` are."""
    try:
        file = inside(root, path)
        if file.is_dir():
            file = inside(root, posixpath.join(path, "index.html"))
        hidden = any(part.startswith(".") for part in file.relative_to(root.resolve()).parts)
        return file if file.is_file() and not hidden else None
    except (OdError, OSError):
        return None


def content_type(file: Path) -> str:
    kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
    return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind


def page_links(page: Page) -> Iterator[tuple[str, int]]:
    """Each link with its line."""
    for element in page.root.descendants():
        attributes = element.attributes
        links = [attributes[name] for name in ("href", "src", "poster", "xlink:href") if name in attributes]
        if "data:" not in attributes.get("srcset", "data:"):
            links += [
                choice.split()[0] for choice in re.split(r",\s", attributes["srcset"]) if choice.strip()
            ]
        links += style_links(element.text if element.tag == "style" else attributes.get("style", ""))
        if element.tag != "base":
            yield from ((link, element.line) for link in links)


def style_links(css: str) -> list[str]:
    return ["".join(groups) for groups in CSS_URL.findall(CSS_COMMENT.sub("", css))]


def stylesheets(root: Path, entry: str, page: Page) -> list[tuple[str, str]]:
    """The page's own and its linked local styles, in order, each with the file that holds it."""
    sheets = []
    for element in page.root.find_all("style", "link"):
        if "print" in element.attributes.get("media", ""):
            continue
        if element.tag == "style":
            sheets.append((entry, element.text))
        elif "stylesheet" in element.attributes.get("rel", "").lower():
            path = local_path(element.attributes.get("href", ""), entry)
            try:
                sheets += [(path, read_source(root, path))] if path else []
            except OdError:
                continue  # the link check names it
    return sheets


def broken_links(root: Path, entry: str, page: Page) -> list[str]:
    links = [(link, entry, f"{entry}:{line}") for link, line in page_links(page)]
    for file, css in stylesheets(root, entry, page):
        if file != entry:
            links += [(link, file, file) for link in style_links(css)]
    problems: dict[str, str] = {}
    for link, file, place in links:
        path = local_path(link, file)
        if path is None or "{{" in link or path in problems:
            continue
        if fault := _fault(root, path, link):
            problems[path] = f"{place}: the link to {link} {fault}"
    return list(problems.values())


def _fault(root: Path, path: str, link: str) -> str:
    if link.strip().lower().startswith("file:"):
        return "leaves the workspace"
    try:
        return "" if inside(root, path).exists() else "leads to no file"
    except OdError:
        return "leaves the workspace"
    except OSError:
        return "leads to no file"
