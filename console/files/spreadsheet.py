"""CSV for a spreadsheet, in which free text stays text."""

from collections.abc import Iterable, Sequence
from math import isfinite
from numbers import Real
from pathlib import Path

from console.files.output import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def cell(value: object) -> str:
    """Numbers keep their sign. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    if value is None or (isinstance(value, Real) and not isfinite(value)):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    text = str(value)
    risky = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if risky and not isinstance(value, Real) else text


def write_csv(path: Path, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """UTF-8 with a byte-order mark, without which Excel misreads names. None and NaN are empty."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        for row in (headings, *rows):
            file.write(",".join(map(_field, row)) + "\r\n")


def _field(value: object) -> str:
    """Text is always quoted, so that it stays in one cell where the separator is a semicolon or a tab."""
    text = cell(value)
    return '"' + text.replace('"', '""') + '"' if text and not isinstance(value, Real) else text
