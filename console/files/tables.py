"""Columns of numbers, whatever kind of file they came from."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError
from console.files.units import name_and_unit

Column = int | str  # A number, counted from 1 as in a spreadsheet, or a heading.
Values = NDArray[np.float64]

MOST_ROWS = 5_000_000
MOST_COLUMNS = 1000
LARGEST_VALUE = 1e20  # Nanoseconds since 1970 fit, and no sum of such values overflows.
# What loggers write where they have no value.
MISSING_WORDS = frozenset(
    ("", "nan", "-nan", "-nan(ind)", "na", "n/a", "#n/a", "<na>", "none", "null", "nil", "missing", "-", "--", "*", "?")
) | {"inf", "-inf", "infinity", "-infinity"}
LOST_WORDS = MISSING_WORDS | {
    "lost", "loss", "dropped", "timeout", "time out", "timed out", "request timed out", "request timed out.",
    "unreachable", "no reply", "no response", "fail", "failed", "error", "false",
}  # fmt: skip


def check_shape(path: Path, rows: int = 0, columns: int = 0) -> None:
    """Refuses a table that is too large to read."""
    for count, most, things in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > most:
            raise InputError(f"{path}: {count:,} {things} are over the limit of {most:,}")


@dataclass(frozen=True)
class DataTable(ABC):
    """A table in any format. An `index` counts columns from 0, and a `Column` is as the user names it."""

    path: Path
    headings: list[str]
    length: int
    width: int
    misfit: str = field(default="", kw_only=True)  # Why the headings may not be over their own columns.
    length_unit: str = field(default="", kw_only=True)  # Of the positions, if the file gives one for all.
    source: str = field(default="", kw_only=True)  # Which part of the file this is.
    empty_rows: int = field(default=0, kw_only=True)  # That were skipped among the others.

    @abstractmethod
    def numbers(self, index: int, blanks: frozenset[str] = frozenset()) -> Values:
        """A column's values. Any non-number is an error, unless it is one of `blanks`.

        Those become NaN, and so does a number too large to be anything but a mark of absence.
        """

    @abstractmethod
    def words(self, index: int, most: int | None = None) -> list[str]:
        """A column's cells, or its first few, as text in lower case."""

    def unit(self, index: int) -> str:
        """That of `numbers`, if the file gives it."""
        return self.heading(index)[1]

    @abstractmethod
    def error(self, row: int, index: int, cause: str) -> InputError:
        """An error that says where in the file this cell is."""

    def dates_s(self, index: int) -> Values | None:
        """If the column holds dates or times of day."""
        return None

    def heading(self, index: int) -> tuple[str, str]:
        """A column's name and unit."""
        return name_and_unit(self.headings[index] if index < len(self.headings) else "")

    def title(self, index: int) -> str:
        """What to call a column in a message."""
        name, _ = self.heading(index)
        return self.headings[index].strip()[:40] if name else f"column {index + 1}"

    def named(self, name: re.Pattern[str]) -> list[int]:
        """The columns whose names match, without their units."""
        found = [index for index in range(self.width) if name.fullmatch(self.heading(index)[0])]
        if found and self.misfit:
            raise InputError(f"{self.path}: {self.misfit}")
        return found

    def only(self, found: list[int], key: str) -> int:
        """The one column in `found`. With several, the error asks for `key`."""
        if len(found) > 1:
            both = " and ".join(f"{index + 1} ({self.headings[index].strip():.40})" for index in found[:2])
            raise InputError(f"{self.path}: columns {both} could both be meant; give {key}")
        return found[0]

    def index(self, column: Column) -> int:
        """Where the column is that the user named."""
        if isinstance(column, int):
            if not 1 <= column <= self.width:
                raise InputError(f"{self.path}: no column {column}; they count from 1 to {self.width}")
            return column - 1
        name, unit = name_and_unit(column)
        if found := [i for i in self.named(re.compile(re.escape(name))) if unit in ("", self.heading(i)[1])]:
            return self.only(found, "the column's number")
        headings = ", ".join(heading[:40] for heading in self.headings[:20] if heading) or "missing, so give numbers"
        raise InputError(f"{self.path}: no column {column!r}; the headings are {headings}")
