"""`od-tui plugin validate`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from od_tui.cli.options import add_json, add_plugin_folders, plugin_folders, read_environment
from od_tui.cli.output import print_json, say
from od_tui.core.codec import to_json
from od_tui.core.errors import EXIT_FAILED, OdError, describe_os_error
from od_tui.core.text import one_line, plural

if TYPE_CHECKING:
    from od_tui.plugins.model import Finding, Plugin


def validate_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="FOLDER",
        help="a plugin, or a folder of plugins (default: the current one)",
    )
    parser.add_argument("--strict", action="store_true", help="fail on a warning too")
    add_plugin_folders(parser)
    add_json(parser)


def validate(options: Namespace) -> int:
    from od_tui.plugins.catalog import Catalog
    from od_tui.plugins.validate import validate_folders

    roots = [Path(os.path.expanduser(name)) for name in options.targets or ["."]]
    plugins = validate_folders(roots, Catalog(*read_environment(), [*roots, *plugin_folders(options)]))
    plugins = [_with_evals_checked(plugin) for plugin in plugins]
    passed = [not (plugin.findings if options.strict else plugin.errors) for plugin in plugins]
    if options.json:
        results = [
            {"path": plugin.summary.path, "id": plugin.id, "ok": ok, "issues": to_json(plugin.findings)}
            for plugin, ok in zip(plugins, passed, strict=True)
        ]
        print_json({"results": results})
    else:
        lines = [describe_finding(plugin, finding) for plugin in plugins for finding in plugin.findings]
        say("\n".join([*lines, _tally(plugins)]))
    return 0 if all(passed) else EXIT_FAILED


def _with_evals_checked(plugin: Plugin) -> Plugin:
    from od_tui.core.loose_json import Position
    from od_tui.plugins.nodes import make_finding
    from od_tui.workflows.evals.cases import EVALS_FILE, load_cases

    try:
        load_cases(Path(plugin.summary.path))
    except OSError as error:
        problem, position = describe_os_error(error), Position()
    except OdError as error:
        problem = error.data.get("problem", error.message)
        position = Position(error.data.get("line", 1), error.data.get("column", 1))
    else:
        return plugin
    finding = make_finding(
        "invalid-evals", problem, EVALS_FILE, position, "no eval can run until it is mended"
    )
    return plugin.with_findings((*plugin.findings, finding))


def describe_finding(plugin: Plugin, finding: Finding) -> str:
    """In the form that editors and CI logs turn into a link."""
    path = Path(plugin.summary.path, finding.file)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    place = f"{shown}:{finding.line}:{finding.column}" if finding.file else str(shown)
    line = one_line(f"{place}: {finding.severity}: {finding.message} [{finding.code}]")
    return f"{line}\n    {finding.suggestion}" if finding.suggestion else line


def _tally(plugins: list[Plugin]) -> str:
    errors = sum(plugin.summary.errors for plugin in plugins)
    warnings = sum(plugin.summary.warnings for plugin in plugins)
    subject = plugins[0].id if len(plugins) == 1 else plural(len(plugins), "plugin")
    return f"{subject}: " + (
        f"{plural(errors, 'error')}, {plural(warnings, 'warning')}" if errors or warnings else "ok"
    )
