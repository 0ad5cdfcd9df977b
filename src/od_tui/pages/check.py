"""The `preview.ok` signal: would this page open whole?"""

from __future__ import annotations

from pathlib import Path

from od_tui.core.errors import OdError
from od_tui.core.settings import Settings
from od_tui.core.text import one_line
from od_tui.pages.chromium import find_chromium
from od_tui.pages.document import Page, parse_page, read_source
from od_tui.pages.links import broken_links
from od_tui.pages.placeholders import left_over_placeholders
from od_tui.pages.visit import visit

MAX_PROBLEMS = 20


def check_preview(workspace: Path, entry: str | None, settings: Settings) -> list[str]:
    """What is wrong with the page; nothing means `preview.ok`. Takes seconds with a browser."""
    if entry is None:
        return ["there is no HTML page in the workspace"]
    try:
        page = parse_page(read_source(workspace, entry))
    except OdError as error:
        return [one_line(error.message)]
    problems = static_problems(workspace, entry, page) + _script_errors(workspace, entry, page, settings)
    if len(problems) > MAX_PROBLEMS:
        problems[MAX_PROBLEMS:] = [f"and {len(problems) - MAX_PROBLEMS:,} more"]
    return [one_line(problem, 300) for problem in problems]


def static_problems(workspace: Path, entry: str, page: Page) -> list[str]:
    """What can be found without a browser."""
    if next(page.root.descendants(), None) is None:
        return [f"{entry} has no HTML in it"]
    problems = [f"{entry} is cut off: it ends inside {page.cut_off}"] if page.cut_off else []
    return problems + broken_links(workspace, entry, page) + left_over_placeholders(page.source, entry)


def _script_errors(workspace: Path, entry: str, page: Page, settings: Settings) -> list[str]:
    program = find_chromium(settings) if _can_run_scripts(page) else None
    if program is None:
        return []
    try:
        return list(visit(program, workspace, entry).script_errors)
    except OdError as error:
        # A browser that was merely found, and does not start, is no fault of the page.
        return [] if error.code == "browser-failed" and not settings.chromium else [error.message]


def _can_run_scripts(page: Page) -> bool:
    return any(
        element.tag in ("script", "iframe") or any(name.startswith("on") for name in element.attributes)
        for element in page.root.descendants()
    )
