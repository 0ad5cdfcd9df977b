"""A run as a conversation: what the user said, and what the agent said and did."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from od_tui.sessions.state import QuestionBlock, RunState, TextBlock, ToolBlock, UserBlock


@dataclass(frozen=True)
class MessageToolCall:
    id: str
    name: str
    input: Any
    result: str
    is_error: bool


@dataclass
class Message:
    role: Literal["user", "assistant"]
    text: str = ""
    tool_calls: list[MessageToolCall] = field(default_factory=list)


def messages(state: RunState) -> list[Message]:
    found: list[Message] = []

    def reply(text: str = "") -> Message:
        if not found or found[-1].role != "assistant":
            found.append(Message("assistant"))
        found[-1].text = f"{found[-1].text}\n\n{text}".strip()
        return found[-1]

    for block in state.blocks:
        match block:
            case UserBlock(text=text):
                found.append(Message("user", text))
            case TextBlock(text=text, depth=0):
                reply(text)
            case ToolBlock():
                call = MessageToolCall(
                    block.id, block.name, block.input, block.result, block.status == "failed"
                )
                reply().tool_calls.append(call)
            case QuestionBlock(question=question, answer=str(answer)):
                reply(question.title)
                found.append(Message("user", answer))
    return found
