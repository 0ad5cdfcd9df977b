"""Read JSON that an agent or a daemon wrote, where any value may be missing or of the wrong type."""

from __future__ import annotations

import json
import math
from typing import Any

from od_tui.core.text import clean

_LARGEST_NUMBER = 10**15


def as_text(value: object) -> str:
    """Safe to print."""
    if isinstance(value, str):
        return clean(value)
    return "" if value is None else clean(json.dumps(value, ensure_ascii=False, default=str))


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if abs(value) < _LARGEST_NUMBER and math.isfinite(value) else None


def as_int(value: object) -> int | None:
    number = as_number(value)
    return None if number is None else int(number)
