"""Lists and counts, as a sentence has them."""

from collections.abc import Iterable


def listed(words: Iterable[object]) -> str:
    *rest, last = [*dict.fromkeys(map(str, words))] or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
