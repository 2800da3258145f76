"""Finds the table in lines of text as people save them: its separator, its headings and its rows."""

import re
from collections import Counter
from itertools import islice, pairwise, zip_longest
from pathlib import Path

import numpy as np

from console.core.errors import InputError
from console.files.ambiguity import counts_columns, is_out_of_line, with_gaps
from console.files.cells import MOMENT, NUMBER, QUANTITY, TextTable, as_float, split
from console.files.tables import LOST_WORDS, DataTable, check_shape
from console.files.units import LENGTHS_M, are_units, is_unit, name_and_unit

LONGEST_LINE = 100_000
_SEPARATORS = ("\t", ";", "|", ",", " ")  # In order of trust: a comma may be a decimal one.
_SAMPLE_LINES = 60
_LONGEST_NOTE_LINES = 20
_HEAD_LINES = 1000  # The first row of numbers must be among these.
_TAIL_LINES = 50  # A last line is compared with these.
_EMPTY = ' \t\xa0;|,"\0\x1a\x1f'
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")  # A spreadsheet's #DIV/0! is a bad value, not a comment.
_GAP = re.compile(r"(?i)\s*(-?nan|-?inf|n/?a|lost|timeout|\*|#N/A|#[A-Z/0]+[!?]|none|null|<na>)\s*")
_STATED_UNIT = re.compile(r"(?i)(?:^|[#\t;,]|length|position)[ \"]*units?\b[\t;,:= \"]+(\w+)(?![\w/])")
_TOTAL = re.compile(r"(?i)\W*(totals?|sum|mean|average|median|std|min|max)\W")
_SPACED_DECIMALS = re.compile(r"(?<!\S)-?\d++,\d++ +-?\d++,\d++(?!\S)")
_OPENS = re.compile(r'[\t;|,]"[^"]*$|^"[^"]*$')
_CLOSES = re.compile(r'[^"]*(?<![\t;|,])"([\t;|,]|$)')


def table_of(text: str, path: Path, separator: str | None = None, never_zero: bool = False) -> DataTable:
    """Skips empty rows, comments, titles, notes and totals at the end, repeated headings and a cut last line.

    `never_zero` says that a lone 0 at the top can only be a heading.
    """
    check_shape(path, rows=text.count("\n"))
    lines = text.split("\n")
    if max(map(len, lines)) > LONGEST_LINE:
        raise InputError(f"{path}: a line is longer than the limit of {LONGEST_LINE:,} characters")
    if '"' in text:
        _join_notes(lines)
    kept = [i for i, line in enumerate(lines) if line.strip(_EMPTY)]
    sample = [lines[i] for i in kept[:: len(kept) // _SAMPLE_LINES + 1] if not _COMMENT.match(lines[i])]
    shape = _Shape(path, sample, separator or _separator(sample))
    first, headings = shape.start([lines[i] for i in kept[:_HEAD_LINES]], never_zero)
    above = {lines[i] for i in kept[:first] if not shape.share(lines[i])}
    body = [i for i in kept[first:] if lines[i] not in above and not ("#" in lines[i] and _COMMENT.match(lines[i]))]
    while len(body) > 1 and shape.is_footer(lines[body[-1]]):
        body.pop()
    unended = body[-1:] == [len(lines) - 1]
    if len(body) > 1 and unended and shape.is_cut([lines[i] for i in body[-_TAIL_LINES:]]):
        body.pop()
    if len(shape.numeric) == 1 and max(_filled(headings), _filled(split(lines[body[0]], shape.separator))) == 1:
        body = with_gaps(path, lines, kept, body, headed=first > 0 and not _COMMENT.match(lines[kept[first - 1]]))
    rows = [lines[i] for i in body]
    width = max(shape.width, len(headings))
    table = TextTable(
        path=path,
        headings=headings,
        length=len(rows),
        width=width,
        lines=rows,
        line_numbers=[i + 1 for i in body],
        separator=shape.separator,
        misfit=shape.misfit(headings),
        length_unit=_stated_unit([lines[i] for i in kept[:first]]),
        empty_rows=_empty_rows(lines, body, shape.separator),
    )
    row = shape.overlong(rows, width)
    if row is not None:
        raise table.error(row, width, f"more numbers than the other rows' {width}; two lines may have run together")
    return table


def _stated_unit(preamble: list[str]) -> str:
    """As in a motion-capture export's "Length Units,Millimeters"."""
    units = {name_and_unit(f"x {word}")[1] for line in preamble for word in _STATED_UNIT.findall(line)} & {*LENGTHS_M}
    return units.pop() if len(units) == 1 else ""


def _empty_rows(lines: list[str], body: list[int], separator: str) -> int:
    """Those with nothing but separators, which is how pandas writes a row of NaN."""
    if body[-1] - body[0] + 1 == len(body) or separator == " ":
        return 0
    return sum(separator in line and not line.strip(_EMPTY) for line in lines[body[0] : body[-1]])


class _Shape:
    """What most rows look like."""

    def __init__(self, path: Path, sample: list[str], separator: str) -> None:
        self.path = path
        self.separator = separator
        rows = [split(line, separator) for line in sample]
        check_shape(path, columns=max(map(_extent, rows), default=0))
        rows = [row for row in rows if any(map(_is_value, row))]
        widths = Counter(map(_extent, rows))
        self.width = max(widths, key=lambda width: (widths[width], width), default=0)
        columns = islice(zip_longest(*rows, fillvalue=""), self.width)
        counts = [_values_among(cells) for cells in columns]
        self.numeric = [i for i, count in enumerate(counts) if count and 2 * count >= max(counts)]
        self._starts_with_number = bool(counts and counts[0])

    def share(self, line: str) -> float:
        """Of the usual numbers, that this line has. A lost probe's, such as "9.5,,,", counts as half."""
        row = [] if _COMMENT.match(line) else split(line, self.separator)
        if self.width == 1 and line.strip().lower() in LOST_WORDS:
            return 1
        if not any(map(_is_number, row)) and not all(_is_value(cell) for cell in row if cell.strip()):
            return 0  # Headings, of which one may be "lost" or "timeout".
        share = sum(_is_value(row[i]) for i in self.numeric if i < len(row)) / max(len(self.numeric), 1)
        has_gaps = share and len(row) >= self.width and sum(map(_is_value, row)) == _filled(row)
        return max(share, 0.5) if has_gaps else share

    def start(self, lines: list[str], never_zero: bool) -> tuple[int, list[str]]:
        """The first row of numbers, and the headings: the last full row of words above it, with any row of units."""
        first = None
        worded: list[list[str]] = []
        headed = False
        for i, line in enumerate(lines):
            row = split(line.lstrip("#% ") if self.separator == " " else line, self.separator)
            share = self.share(line)
            if share >= 0.5 and not (i == 0 and self._is_counted(lines, never_zero)):
                first = i if first is None else first
                if share == 1:
                    break
                continue
            full = _filled(row) >= (self.width / 2 if first is None else self.width)
            if full and not share and row not in worded and not (headed and _COMMENT.match(line)):
                first = None  # Whatever numbers came before were about the export.
                worded = [*worded[-1:], row]
                headed = _extent(row) == self.width and not _COMMENT.match(line)
        if first is None:
            raise InputError(f"{self.path}: found no rows of numbers")
        return first, self._headings(worded, lines[first])

    def _is_counted(self, lines: list[str], never_zero: bool) -> bool:
        first, *below = (split(line, self.separator) for line in lines[:200])
        return counts_columns(self.path, first, below, never_zero)

    def _headings(self, worded: list[list[str]], first_line: str) -> list[str]:
        headings = worded[-1] if worded else []
        if len(worded) > 1 and are_units(headings):
            pairs = zip(worded[0], [*headings, *[""] * len(worded[0])], strict=False)
            headings = [
                f"{name} {unit}" if is_unit(unit) and not name_and_unit(name)[1] else name for name, unit in pairs
            ]
        headings = headings[: _extent(headings)]
        check_shape(self.path, columns=len(headings))
        if 1 < len(headings) == self.width - 1 and split(first_line, self.separator)[0] == "1":
            headings = ["row", *headings]  # R numbers its rows, under no heading.
        return headings

    def misfit(self, headings: list[str]) -> str:
        """Why these headings cannot be over their own columns, or nothing."""
        if len(headings) <= max(self.numeric):
            cause = "is a decimal comma or a space being taken as the separator?"
        elif self.separator == " " and len(headings) > self.width:
            cause = "join the words of a heading, or give the columns' numbers"
        else:
            return ""
        return f"{len(headings)} headings stand over {self.width} columns; {cause}"

    def is_footer(self, line: str) -> bool:
        row = split(line, self.separator)
        is_note = self.share(line) < 0.5 and (_filled(row) == 1 or not (row and _is_value(row[0])))
        return is_note or bool(self._starts_with_number and _TOTAL.match(line))

    def is_cut(self, lines: list[str]) -> bool:
        """Whether the last line is short, or its last number is both shorter than the one above and far out of line."""
        rows = [split(line, self.separator) for line in lines]
        if _extent(rows[-1]) < self.width or rows[-1][-1].strip() == "-":
            return True
        if not all(row and NUMBER.fullmatch(row[-1]) for row in rows):
            return False
        with np.errstate(all="ignore"):
            values = [as_float(row[-1]) for row in rows]
            if abs(values[-1]) > abs(values[-2]) and "e" not in rows[-2][-1].lower():
                return False  # A spike. Losing digits never makes a number larger, unless they were an exponent's.
            steps = np.abs(np.diff(values))
            return len(rows[-1][-1]) < len(rows[-2][-1]) and is_out_of_line(steps[-1], steps[:-1])

    def overlong(self, lines: list[str], width: int) -> int | None:
        """The first row with a number beyond the last column. Its other numbers are likely out of place."""
        separator = self.separator
        if separator == " " and len(self.numeric) < width:
            return None  # Text there may be any number of words.
        for i, line in enumerate(lines):
            may_be = len(line.split()) > width if separator == " " else line.count(separator) >= width
            if may_be and any(map(NUMBER.fullmatch, split(line, separator)[width : width + 1])):
                return i
        return None


def _separator(sample: list[str]) -> str:
    """The most trusted one that finds numbers in nearly as many lines as any does."""
    scores = {}
    for separator in _SEPARATORS:
        rows = (split(line[:2000], separator)[:40] for line in sample if separator in line or separator == " ")
        scores[separator] = sum(
            len(row) > 1 and (any(map(NUMBER.fullmatch, row)) or all(map(QUANTITY.fullmatch, row))) for row in rows
        )
    if 2 * sum(" " in line and bool(_SPACED_DECIMALS.search(line)) for line in sample) >= scores[","]:
        scores[","] = 0
    # One heading over "12,5" means one column with decimal commas.
    if sample and "," not in sample[0] and name_and_unit(sample[0])[1] and all(map(_is_value, sample[1:])):
        return "\t"
    if 2 * max(scores.values()) < len(sample) and 2 * sum(map(_is_value, sample)) >= len(sample):
        return "\t"  # One column, whatever its title holds.
    return next(separator for separator in _SEPARATORS if scores[separator] >= 0.8 * max(scores.values()))


def _join_notes(lines: list[str]) -> None:
    """A quoted note may run over several lines. They are left empty, so that line numbers hold."""
    odd = [i for i, line in enumerate(lines) if line.count('"') % 2]
    for start, end in pairwise(odd):
        if end - start <= _LONGEST_NOTE_LINES and _OPENS.search(lines[start]) and _CLOSES.match(lines[end]):
            lines[start] = " ".join(lines[start : end + 1])[:LONGEST_LINE]
            for i in range(start + 1, end + 1):
                lines[i] = ""


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or MOMENT.match(cell) or QUANTITY.fullmatch(cell))


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or _GAP.fullmatch(cell)) or _is_number(cell)


def _values_among(cells: tuple[str, ...]) -> int:
    return len(cells) if all(map(NUMBER.fullmatch, cells)) else sum(map(_is_value, cells))


def _filled(row: list[str]) -> int:
    """How many cells have text."""
    return sum(bool(cell.strip()) for cell in row)


def _extent(row: list[str]) -> int:
    """The row's length, without empty cells at its end."""
    extent = len(row)
    while extent and not row[extent - 1].strip():
        extent -= 1
    return extent
