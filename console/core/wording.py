"""Lists and counts, as a sentence has them."""

from collections.abc import Iterable


def listed(words: Iterable[object]) -> str:
    """Each word once, as in "a, b and c". With no words it is "none"."""
    distinct = list(dict.fromkeys(map(str, words)))
    *rest, last = distinct or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last


def counted(number: int, noun: str) -> str:
    """As in "1 run" or "1,200 runs". The noun's plural must be a plain s."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"
