"""Read an agent's JSON without trusting its shape, and the parts that several formats share."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from od_tui.agents.protocol import Todo, Todos
from od_tui.core.mcp import McpServer
from od_tui.core.usage import Usage


class Json:
    """A value in which whatever is missing, or of another type, reads as empty."""

    __slots__ = ("value",)

    def __init__(self, value: Any = None) -> None:
        self.value = value

    @classmethod
    def parse(cls, text: str | bytes) -> Json:
        try:
            text = text if isinstance(text, str) else text.decode(errors="replace")
            return cls(json.loads(text, strict=False, parse_constant=lambda _: None))
        except (ValueError, RecursionError):
            return cls()

    def __getitem__(self, key: str) -> Json:
        return Json(self.value.get(key) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator[Json]:
        return map(Json, self.value if isinstance(self.value, list) else ())

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def fields(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def number(self) -> float | None:
        is_number = type(self.value) in (int, float) and abs(self.value) < 1e15
        return self.value if is_number else None

    @property
    def integer(self) -> int | None:
        return None if self.number is None else math.trunc(self.number)

    @property
    def count(self) -> int:
        return max(self.integer or 0, 0)


def content_text(content: Json) -> str:
    """A tool's result, given as a string or as a list of blocks."""
    return content.text or "\n".join(block["text"].text or f"[{block['type'].text}]" for block in content)


def read_todos(items: Json) -> Todos:
    def read(item: Json) -> Todo:
        content, status = item["content"].text or item["text"].text, item["status"].text
        if item["completed"] or status == "completed":
            return Todo(content, "completed")
        return Todo(content, "in_progress" if status == "in_progress" else "pending")

    return Todos(tuple(read(item) for item in items if item["status"].text != "cancelled"))


def server_key(server: McpServer) -> str:
    """Its name as agents accept it in a setting's key and in a tool's name."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", server.name)


def excess(usage: Usage, over: Usage) -> Usage:
    return Usage(
        max(usage.input_tokens - over.input_tokens, 0),
        max(usage.output_tokens - over.output_tokens, 0),
        max(usage.cached_tokens - over.cached_tokens, 0),
        None if usage.cost_usd is None else max(usage.cost_usd - (over.cost_usd or 0), 0),
    )


def recall_usage(memory: dict[str, Any], key: str) -> Usage:
    return Usage(**memory.get(key, {}))


def remember_usage(memory: dict[str, Any], key: str, usage: Usage) -> None:
    memory[key] = dict(vars(usage))


def since_last_total(memory: dict[str, Any], total: Usage) -> Usage:
    """What a thread's running total has grown by. One that shrank has started again from nothing."""
    if not total.tokens and not total.cost_usd:
        return Usage()
    last = recall_usage(memory, "total")
    remember_usage(memory, "total", total)
    has_shrunk = total.tokens < last.tokens or (total.cost_usd or 0) < (last.cost_usd or 0)
    return total if has_shrunk else excess(total, last)
