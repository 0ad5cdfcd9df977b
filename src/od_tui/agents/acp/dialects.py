"""Where single ACP agents need more than the protocol says."""

from __future__ import annotations

from typing import Any

from od_tui.agents.acp.updates import UpdateReader, turn_usage
from od_tui.agents.launch import Launch
from od_tui.agents.programs import opencode
from od_tui.agents.programs.wire import Json, server_key
from od_tui.agents.protocol import AgentContext, AgentFailure, Host
from od_tui.core.mcp import McpServer
from od_tui.core.usage import Usage


class Dialect:
    """An agent that goes by the book."""

    def __init__(self, launch: Launch, context: AgentContext) -> None:
        self.launch = launch
        self.context = context

    def environment(self) -> dict[str, str]:
        return {**self.context.environment, **self.launch.config.env}

    def mcp_entry(self, server: McpServer) -> dict[str, Any]:
        if not server.command:
            return {"type": "http", "name": server_key(server), "url": server.url, "headers": []}
        env = [{"name": name, "value": value} for name, value in server.env.items()]
        return {"name": server_key(server), "command": server.command, "args": server.args, "env": env}

    def has_retried(self, failure: AgentFailure) -> bool:
        """Whether the agent gives such a failure retries of its own before it reports it."""
        return False

    def check_progress(self, reader: UpdateReader) -> None:
        """Raise `AgentFailure` for a turn that would never end."""

    async def count_tokens(self, result: Json, reader: UpdateReader, session_id: str, host: Host) -> Usage:
        return turn_usage(result)


class _Gemini(Dialect):
    def has_retried(self, failure: AgentFailure) -> bool:
        return failure.message != "terminated"  # a cut stream


class _Reasonix(Dialect):
    def mcp_entry(self, server: McpServer) -> dict[str, Any]:
        return super().mcp_entry(server) | ({"env": dict(server.env)} if server.command else {})


class _Opencode(Dialect):
    def environment(self) -> dict[str, str]:
        return super().environment() | opencode.opencode_variables(self.launch, self.context)

    def has_retried(self, failure: AgentFailure) -> bool:
        return True

    def check_progress(self, reader: UpdateReader) -> None:
        # Each model call is one message, and only a tool call is a reason for another.
        if reader.messages_since_tool > opencode.UNFINISHED_REPLY_LIMIT:
            raise opencode.runaway(self.launch.name)


_DIALECTS: dict[str, type[Dialect]] = {"gemini": _Gemini, "reasonix": _Reasonix, "opencode": _Opencode}


def dialect_for(launch: Launch, context: AgentContext) -> Dialect:
    return _DIALECTS.get(launch.known.executable if launch.known else "", Dialect)(launch, context)
