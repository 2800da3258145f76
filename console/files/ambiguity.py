"""Lines that could be read two ways in a narrow table. The rest of the file settles each, or it is refused."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from console.core.errors import InputError
from console.files.tables import Values

_WHOLE = re.compile(r"-?\d+")
_POINTED = re.compile(r"-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)")
_FEWEST_STEPS = 6
_STANDS_OUT = 5  # Times the largest of the other steps.


def is_out_of_line(step: float, others: Values) -> bool:
    """Whether one step of a column is far larger than all the others, so that its value is no measurement."""
    return len(others) + 1 >= _FEWEST_STEPS and step > _STANDS_OUT * others.max()


def counts_columns(path: Path, row: list[str], below: list[list[str]], never_zero: bool) -> bool:
    """Whether a first row is the 0, 1, 2 with which pandas heads unnamed columns."""
    cells = [cell for cell in row if cell]
    if not below or cells != list(map(str, range(len(cells)))):
        return False
    if len(cells) > 2:
        return any("." in cell for each in below[:2] for cell in each)
    if not row[0] or (never_zero and len(cells) == 1):  # The first is over pandas's index.
        return True
    columns = [[each[i] for each in below if i < len(each) and each[i]] for i in range(len(cells))]
    if not all(map(_in_one_form, columns)):
        return False
    for first, column in enumerate(columns):
        with np.errstate(all="ignore"):
            steps = np.abs(np.diff([first, *map(float, column)]))
        out_of_line = len(steps) > 0 and is_out_of_line(steps[0], steps[1:])
        if out_of_line or any(cell.endswith(".0") for cell in column):  # Then a first value would have a point too.
            return True
    raise InputError(f"{path}: its first row, {','.join(cells)}, could be values or pandas's heading; name the columns")


def _in_one_form(column: list[str]) -> bool:
    """pandas writes a whole column in one way."""
    return all(map(_WHOLE.fullmatch, column)) or all(map(_POINTED.fullmatch, column))


def with_gaps(path: Path, lines: list[str], kept: list[int], body: list[int], headed: bool) -> list[int]:
    """The rows of a lone column, in which an empty line is a missing value. Both lists are of lines with text."""
    above = max((i for i in kept if i < body[0]), default=-1)
    below = next((i for i in kept if i > body[-1]), len(lines))
    quoted = [i for i in range(above + 1, below) if lines[i].strip() == '""']  # As pandas writes NaN.
    rows = sorted(body + quoted)
    step = 1
    heading = [above] if headed else []
    notes = [i for i in kept if rows[0] < i < rows[-1]]
    written = sorted({*heading, *rows, *notes})
    if len(written) > 1 and all((b - a) % 2 == 0 for a, b in pairwise(written)):
        if not headed and rows[-1] + 2 >= len(lines):
            raise InputError(f"{path}: every second line is empty; write nan for missing values, or delete those lines")
        step = 2  # Its line ends were doubled.
    values = set(rows)
    for a, b in pairwise(written):
        gap = range(a + step, b, step)
        if gap and not (a in values and b in values):
            raise InputError(f"{path}: line {gap[0] + 1} is empty; write nan if a value is missing, or delete the line")
        rows += gap
    return sorted(rows)
