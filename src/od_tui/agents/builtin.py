"""The agent programs that od-tui knows without being told, in the order that picks the default."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class KnownProgram:
    name: str
    protocol: str
    executable: str
    acp_arguments: tuple[str, ...] = ()
    acp_bypass_arguments: tuple[str, ...] = ()  # in their place, where the user sets bypass_permissions
    path_variable: str = ""
    npm_package: str = ""
    sign_in: str = ""  # the command that does it
    models: tuple[str, ...] = ()


KNOWN_PROGRAMS = {
    "codex": KnownProgram(
        "Codex",
        "codex",
        "codex",
        path_variable="CODEX_CLI_PATH",
        npm_package="@openai/codex",
        sign_in="codex login",
    ),
    "claude": KnownProgram(
        "Claude Code",
        "claude",
        "claude",
        npm_package="@anthropic-ai/claude-code",
        sign_in="claude auth login",
        models=("opus", "sonnet", "haiku"),
    ),
    "opencode": KnownProgram(
        "opencode", "acp", "opencode", ("acp",), npm_package="opencode-ai", sign_in="opencode auth login"
    ),
    "gemini": KnownProgram(
        "Gemini CLI",
        "acp",
        "gemini",
        ("--acp", "--skip-trust"),
        npm_package="@google/gemini-cli",
        sign_in="gemini",
    ),
    "kilo": KnownProgram("Kilo", "acp", "kilo", ("acp",)),
    "kimi": KnownProgram("Kimi", "acp", "kimi", ("acp",)),
    "kiro": KnownProgram("Kiro", "acp", "kiro-cli", ("acp",)),
    "vibe": KnownProgram("Mistral Vibe", "acp", "vibe-acp"),
    "hermes": KnownProgram("Hermes", "acp", "hermes", ("acp",), ("acp", "--accept-hooks")),
    "reasonix": KnownProgram("Reasonix", "acp", "reasonix", ("acp",)),
    "trae-cli": KnownProgram("Trae", "acp", "traecli", ("acp", "serve"), ("acp", "serve", "--yolo")),
    "devin": KnownProgram(
        "Devin",
        "acp",
        "devin",
        ("acp",),
        ("--permission-mode", "dangerous", "--respect-workspace-trust", "false", "acp"),
    ),
    "amr": KnownProgram("AMR", "acp", "vela", ("agent", "run", "--runtime", "opencode")),
}

SHELL_GRANTS = frozenset({"subprocess", "bash", "shell"})

_CONFINEMENT = {
    "codex": "Sandboxed: reads any file, writes only in the workspace, and has no network unless granted.",
    "claude": (
        "Edits only in the workspace. Commands run in Claude's sandbox; where it has none, only simple ones "
        "run, or any at all if a shell is granted."
    ),
    "opencode": (
        "Not sandboxed: edits only in the workspace and through links in it. No shell unless one is granted."
    ),
    "acp": (
        "Not sandboxed: edits in the workspace and granted tools are approved, and whatever else it asks "
        "for is put to you."
    ),
    "text": "Not confined: the program can do anything that you can.",
    "offline": "Uses no model and no network, and writes only in the workspace.",
}


def confinement(protocol: str, bypass_permissions: bool) -> str:
    if bypass_permissions and protocol != "offline":
        return "Not confined: bypass_permissions is set, so it can do anything that you can."
    return _CONFINEMENT[protocol]
