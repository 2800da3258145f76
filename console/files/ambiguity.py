"""Lines that could be read two ways in a narrow table. The rest of the file settles each, or it is refused."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from console.core.errors import InputError

_WHOLE = re.compile(r"-?\d+")
_POINTED = re.compile(r"-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)")


def counts_columns(path: Path, row: list[str], below: list[list[str]], never_zero: bool) -> bool:
    """Whether a first row is the 0, 1, 2 with which pandas heads unnamed columns."""
    cells = [cell for cell in row if cell]
    if not below or cells != list(map(str, range(len(cells)))):
        return False
    if len(cells) > 2:
        return any("." in cell for each in below[:2] for cell in each)
    if not row[0] or (never_zero and len(cells) == 1):  # The first is over pandas's index.
        return True
    columns = [[each[i] for each in below if each[i:] and each[i]] for i in range(len(cells))]
    if not all(any(all(map(form.fullmatch, column)) for form in (_WHOLE, _POINTED)) for column in columns):
        return False  # pandas writes a whole column in one way.
    for first, column in enumerate(columns):
        with np.errstate(all="ignore"):
            steps = np.abs(np.diff([first, *map(float, column)]))
        out_of_line = len(steps) > 5 and steps[0] > 5 * steps[1:].max()
        if out_of_line or any(cell.endswith(".0") for cell in column):  # Then a first value would have a point too.
            return True
    raise InputError(f"{path}: its first row, {','.join(cells)}, could be values or pandas's heading; name the columns")


def with_gaps(path: Path, lines: list[str], kept: list[int], body: list[int], headed: bool) -> list[int]:
    """The rows of a lone column, in which an empty line is a missing value. Both lists are of lines with text."""
    above = max((i for i in kept if i < body[0]), default=-1)
    below = len(lines)
    below = next((i for i in kept if i > body[-1]), below)
    quoted = [i for i in range(above + 1, below) if lines[i].strip() == '""']  # As pandas writes NaN.
    rows = sorted(body + quoted)
    step = 1
    written = sorted({*range(above, above + headed), *rows, *(i for i in kept if rows[0] < i < rows[-1])})
    if len(written) > 1 and all((b - a) % 2 == 0 for a, b in pairwise(written)):
        if not headed and rows[-1] + 2 >= len(lines):
            raise InputError(f"{path}: every second line is empty; write nan for missing values, or delete those lines")
        step = 2  # Its line ends were doubled.
    values = set(rows)
    for a, b in pairwise(written):
        if (gap := range(a + step, b, step)) and not (a in values and b in values):
            raise InputError(f"{path}: line {gap[0] + 1} is empty; write nan if a value is missing, or delete the line")
        rows += gap
    return sorted(rows)
