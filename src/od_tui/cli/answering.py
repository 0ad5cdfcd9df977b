"""Put a run's question to the user, a line for each field."""

from __future__ import annotations

import sys
from typing import Any

from od_tui.cli.output import say
from od_tui.core.errors import OdError
from od_tui.core.fields import Field, Value
from od_tui.core.values import coerce, format_value
from od_tui.sessions.questions import answer_value
from od_tui.sessions.state import Question

SKIP = "/skip"


def ask_on_terminal(question: Question) -> Any:
    """None where the user skips it."""
    for line in filter(
        None, (question.description, question.notice, f"Type {SKIP} to go on without answering.")
    ):
        say(f"  {line}")
    values: dict[str, Value] = {}
    for field in question.fields:
        for number, option in enumerate(field.options, 1):
            say(f"    {number}  {option.label}" + (f": {option.description}" if option.description else ""))
        while (typed := _read(field)) != SKIP:
            try:
                value = coerce(field, _by_number(field, typed))
                if value is None and field.required:
                    raise ValueError("this needs an answer")
            except ValueError as error:
                say(f"    {error}")
                continue
            values |= {} if value is None else {field.name: value}
            break
        else:
            return None
    return answer_value(question, values)


def _read(field: Field) -> str:
    several = " (several, with commas)" if field.type == "multiselect" else ""
    default = "" if field.default is None else f" [{format_value(field.default)}]"
    say(f"  {field.label}{several}{default}: ", end="")
    if not (line := sys.stdin.readline()):
        raise OdError("awaiting-input", "No answer was given, so the run keeps waiting.")
    return line.strip()


def _by_number(field: Field, typed: str) -> str | list[str]:
    """An option may be given by its number, unless that is itself one of the values."""
    numbered = {str(number): option.value for number, option in enumerate(field.options, 1)}
    numbered |= {option.value: option.value for option in field.options}
    if field.type == "multiselect" and typed:
        return [numbered.get(part.strip(), part.strip()) for part in typed.split(",")]
    return numbered.get(typed, typed)
