"""The cells of a table that is lines of text. Only the columns that are asked for are converted."""

import csv
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from math import nan

import numpy as np

from console.core.errors import InputError
from console.files.tables import LARGEST_VALUE, DataTable, Values
from console.files.units import LENGTHS_M, TIMES_S, name_and_unit

NUMBER = re.compile(r"\s*+[-+−]?(?:\d++[.,]?\d*+|[.,]\d++)(?:[eE][-+]?\d++)?\s*")
QUANTITY = re.compile(rf"({NUMBER.pattern})((?:[munµμc]|Âµ)?(?:s|sec|m))\s*")  # Such as 1.2 ms.
_UNIT_AFTER_DIGIT = re.compile(r"[\d.] *[munµμcÂs]")
_YEAR_FIRST = re.compile(r"^(\d{4})/(\d\d)/")
_DAY_S = 86_400
_SAMPLE_ROWS = 1000
MOMENT = re.compile(r"\s*+(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d? \w+ \d{4}|(?P<clock>\d\d:\d\d:\d\d))")
_GROUPED = {mark: re.compile(rf"\s*[-+−]?[1-9]\d{{0,2}}[{mark}]\d{{3}}\s*") for mark in ".,"}
_BEFORE_UNIT = re.compile(r"(?<!\s)\s++(?=[(\[])")


def split(line: str, separator: str) -> list[str]:
    """Line by line, so that a stray quote cannot swallow the rows after it."""
    if '"' in line:
        line = " ".join(line.split()) if separator == " " else line
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    if separator == " ":  # A unit in brackets belongs to the heading before it.
        return (_BEFORE_UNIT.sub("", line) if "(" in line or "[" in line else line).split()
    return line.split(separator)


def as_float(cell: str) -> float:
    """The value of a cell that matches NUMBER, which may have a decimal comma or a typographic minus."""
    return float(cell.strip().replace(",", ".").replace("−", "-"))


def _unit_of(quantity: re.Match[str]) -> str:
    return name_and_unit(f"x {quantity[2].removeprefix('Â')}")[1]


@dataclass(frozen=True)
class TextTable(DataTable):
    """A table whose rows are lines of text."""

    lines: list[str]
    line_numbers: list[int]
    separator: str

    def numbers(self, index: int, blanks: frozenset[str] = frozenset()) -> Values:
        values = self._plain_numbers(index)
        if values is not None and not self._may_have_thousands(values):
            return values
        cells = self._cells(index)
        cells, factors = self._without_units(index, cells)
        # A mark is in doubt if the file's decimal one is the other, or if nothing shows which it is.
        mark = "." if self._decimal_commas or self._among_whole_numbers(cells) else ","
        for row, cell in enumerate(cells):
            if _GROUPED[mark].fullmatch(cell):
                word = "point" if mark == "." else "comma"
                raise self.error(row, index, f"the {word} in {cell!r} could mean thousands; save it without")
        return np.array([self._number(row, index, cell, blanks) for row, cell in enumerate(cells)]) * factors

    def words(self, index: int, most: int | None = None) -> list[str]:
        return [cell.strip().lower() for cell in self._cells(index, most)]

    def unit(self, index: int) -> str:
        """With none in the heading, it is the first that a cell gives."""
        if unit := self.heading(index)[1]:
            return unit
        rows = (split(line, self.separator) for line in self.lines[:_SAMPLE_ROWS])
        cells = (row[index] for row in rows if index < len(row))
        first = next((cell for cell in cells if NUMBER.fullmatch(cell) or QUANTITY.fullmatch(cell)), "")
        quantity = QUANTITY.fullmatch(first)
        return _unit_of(quantity) if quantity else ""

    def _may_have_thousands(self, values: Values) -> bool:
        """Whether only a few of the values have decimals, in a file of the kind that a German spreadsheet writes."""
        return self.separator in ";\t" and 0 < np.mean(values % 1 != 0) < 0.5

    def _without_units(self, index: int, cells: list[str]) -> tuple[list[str], Values]:
        """The bare numbers, and what turns each into the column's unit."""
        factors = np.ones(len(cells))
        unit = self.unit(index)
        if not _UNIT_AFTER_DIGIT.search("\n".join(cells)):
            return cells, factors
        sizes = TIMES_S if unit in TIMES_S else LENGTHS_M
        for row, cell in enumerate(cells):
            if quantity := QUANTITY.fullmatch(cell):
                if not unit or _unit_of(quantity) not in sizes:
                    raise self.error(row, index, f"{cell.strip()!r} is not in the unit of the cells above")
                cells[row] = quantity[1]
                factors[row] = sizes[_unit_of(quantity)] / sizes[unit]
            elif unit and not self.heading(index)[1] and NUMBER.fullmatch(cell) and cell.strip() not in ("0", "-1"):
                raise self.error(row, index, f"{cell.strip()[:40]} has no unit, where other cells have one")
        return cells, factors

    def dates_s(self, index: int) -> Values | None:
        match = MOMENT.match(self._cells(index, most=1)[0])
        if not match:
            return None
        day = "2000-01-01T" if match["clock"] else ""
        stamps_s = []
        for row, cell in enumerate(self._cells(index)):
            try:
                moment = datetime.fromisoformat(day + _YEAR_FIRST.sub(r"\1-\2-", cell.strip()))
            except ValueError as error:
                raise self.error(row, index, f"write {cell[:40]!r} like 2026-01-31 14:05:00.25") from error
            stamps_s.append(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
        if day:  # A time of day starts again at midnight.
            midnights = np.cumsum(np.diff(stamps_s, prepend=stamps_s[0]) < -_DAY_S / 2)
            return np.array(stamps_s) + _DAY_S * midnights
        return np.array(stamps_s)

    def error(self, row: int, index: int, cause: str) -> InputError:
        return InputError(f"{self.path}: line {self.line_numbers[row]}, column {index + 1}: {cause}")

    def _plain_numbers(self, index: int) -> Values | None:
        """Nearly every column, at numpy's speed."""
        if self._holds('"') or (self._decimal_commas and self._holds(".")):
            return None
        lines = (line.replace(",", ".") for line in self.lines) if self._decimal_commas else self.lines
        delimiter = None if self.separator == " " else self.separator
        try:
            values = np.loadtxt(lines, delimiter=delimiter, usecols=index, comments=None, ndmin=1)
        except ValueError:
            return None
        return values if len(values) == self.length and (np.abs(values) < LARGEST_VALUE).all() else None

    def _cells(self, index: int, most: int | None = None) -> list[str]:
        rows = (split(line, self.separator) for line in self.lines[:most])
        return [row[index] if index < len(row) else "" for row in rows]

    def _among_whole_numbers(self, cells: list[str]) -> bool:
        """Whether the file's only points are in a few numbers such as 1.250, as a German spreadsheet writes 1250."""
        pointed = [cell for cell in cells if "." in cell]
        few = 0 < len(pointed) < sum(map(bool, map(NUMBER.fullmatch, cells))) / 2
        return few and self.separator in ";\t" and not self._shows_decimal(".")

    def _holds(self, mark: str) -> bool:
        return mark in self._marks

    @cached_property
    def _marks(self) -> set[str]:
        text = "".join(self.lines)
        return {mark for mark in '".,' if mark in text}

    @cached_property
    def _decimal_commas(self) -> bool:
        return self._shows_decimal(",")

    def _shows_decimal(self, mark: str) -> bool:
        """Whether some number, in any column, shows that this mark is the file's decimal one."""
        sign = '"' if self.separator == mark else mark
        if not self._holds(sign):
            return False
        cells = (cell for line in self.lines if sign in line for cell in split(line, self.separator) if mark in cell)
        return any(NUMBER.fullmatch(cell) and not _GROUPED[mark].fullmatch(cell) for cell in cells)

    def _number(self, row: int, index: int, cell: str, blanks: frozenset[str]) -> float:
        if NUMBER.fullmatch(cell):
            value = as_float(cell)
            if abs(value) < LARGEST_VALUE:
                return value
            if blanks:
                return nan
            raise self.error(row, index, f"{cell[:40]} is past the limit of {LARGEST_VALUE:g}")
        cell = cell.strip()
        if cell.lower() in blanks:
            return nan
        raise self.error(row, index, f"{cell[:40]!r} is not a number" if cell else "a value is missing")
