"""A key's values as people type them: `0, 400, 800`, `wave, tdpa`, `1..5` or `0..800 by 200`."""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from console.core.errors import InputError
from console.settings.scenario import UNSET, parse_value

MOST_VALUES = 1000
_LONGEST_CHARACTERS = 200_000
_NUMBER = r"([-+]?\d{1,12}(?:\.\d{1,12})?)"
_RANGE = re.compile(rf"{_NUMBER} *\.\. *{_NUMBER}(?: +by +{_NUMBER})?", re.ASCII)
_TOKEN = re.compile(r"""(?<![^\s,\[{=])(?:"(?:[^"\\]|\\.)*"|'[^']*')|.""", re.DOTALL)


def parse_values(text: str) -> list[Any]:
    """The values in a list such as `0, 400..800 by 200`, with its ranges spelt out."""
    if len(text) > _LONGEST_CHARACTERS:
        raise InputError(f"more than the limit of {_LONGEST_CHARACTERS:,} characters")
    values: list[Any] = []
    for word in filter(None, map(str.strip, _words(text))):
        if found := _RANGE.fullmatch(word):
            values += _steps(*(Decimal(number) for number in found.groups("1")))
        else:
            value = parse_value(word)
            values.append(value if isinstance(value, bool | int | float | str | list) else word)
        if len(values) > MOST_VALUES:
            raise InputError(f"more than the limit of {MOST_VALUES:,} values")
    return values


def _words(text: str) -> Iterator[str]:
    """Commas within quotes or brackets do not divide."""
    depth = 0
    start = 0
    for token in _TOKEN.finditer(text):
        if token[0] in "[{":
            depth += 1
        elif token[0] in "]}":
            depth -= 1
        if token[0] == "," and depth <= 0:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def _steps(first: Decimal, last: Decimal, step: Decimal) -> list[float]:
    """In decimal, so that 0..0.3 by 0.1 ends at exactly 0.3."""
    if step <= 0 or last < first:
        raise InputError(f"{first}..{last} by {step}: a range goes upwards, in steps above zero")
    count = min(int((last - first) // step), MOST_VALUES) + 1
    return [int(value) if value == int(value) else float(value) for value in (first + n * step for n in range(count))]


def typed(values: Iterable[Any]) -> str:
    """What `parse_values` reads back."""
    return ", ".join(map(_typed, values))


def _typed(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_quoted(key)} = {_quoted(each)}" for key, each in value.items()) + "}"
    plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z/][\w/%. -]*[\w%]", value) and parse_value(value) == value
    return value if plain else _quoted(value)


def _quoted(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_quoted, value))}]"
    return _typed(value) if isinstance(value, dict) else json.dumps(value, ensure_ascii=False, default=str)


def worded(value: Any) -> str:
    """For an axis or a table."""
    if value is None:
        return UNSET
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, str):
        return value or "(empty)"
    return json.dumps(value, ensure_ascii=False)
