"""Find what a mistyped name was meant to be."""

from __future__ import annotations

from collections.abc import Iterable


def closest(word: str, choices: Iterable[str], *, similarity: float = 0.75) -> str | None:
    """Case, `-` and `_` do not count as differences."""
    from difflib import get_close_matches

    by_spelling = {_spelling(choice): choice for choice in choices}
    matches = get_close_matches(_spelling(word[:200]), by_spelling, n=1, cutoff=similarity)
    return by_spelling[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A question to put after an error, or nothing where no choice is near."""
    match = closest(word, choices)
    return f"did you mean `{match}`?" if match else ""


def _spelling(word: str) -> str:
    return word.casefold().replace("-", "").replace("_", "")
