"""A LabVIEW measurement file (LVM): a header, then segments that may each have a header of their own."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from console.core.errors import InputError
from console.files.cells import NUMBER, TextTable, as_float
from console.files.tables import DataTable, check_shape
from console.files.units import name_and_unit

_START = re.compile(r"\s*LabVIEW Measurement[^\n]*\n(?:[^\n]*\n){0,20}?Separator(.)")
_END_OF_HEADER = "***End_of_Header***"
_START_SPECIAL = "***Start_Special***"
_END_SPECIAL = "***End_Special***"
_X = "X_Value"
_ROW_STARTS = frozenset("0123456789+-.")


@dataclass
class _Segment:
    tags: dict[str, list[str]] = field(default_factory=dict)  # A cell for each column, the tag's own included.
    rows: list[int] = field(default_factory=list)

    def cell(self, tag: str, index: int = 1) -> str:
        cells = self.tags.get(tag, [])
        return cells[index].strip() if index < len(cells) else ""

    def number(self, tag: str, index: int = 1) -> float | None:
        text = self.cell(tag, index)
        return as_float(text) if NUMBER.fullmatch(text) else None


def labview_table(text: str, path: Path) -> DataTable | None:
    """None if this is no LVM file. Columns are numbered as in the file, so the first is always X_Value."""
    start = _START.match(text[:10_000])
    if not start:
        return None
    check_shape(path, rows=text.count("\n"))
    separator = start[1]
    lines = text.split("\n")
    segments = _segments(lines, separator)
    if not segments:
        raise InputError(f"{path}: this LabVIEW file has no rows of numbers")
    first = segments[0]
    for segment in segments[1:]:
        if any(segment.tags.get(tag) not in (None, first.tags.get(tag)) for tag in (_X, "Y_Unit_Label")):
            raise InputError(f"{path}: line {segment.rows[0] + 1}: a segment has other channels; keep one in a file")
    numbers = [i for segment in segments for i in segment.rows]
    if len(numbers) > 1 and numbers[-1] == len(lines) - 1 and len(lines[-1]) < len(lines[numbers[-2]]) - 2:
        segments[-1].rows.pop()  # LabVIEW ends every line, so this one was cut.
        numbers.pop()
    rows = [lines[i] if separator == "," else lines[i].replace(",", ".") for i in numbers]
    names = first.tags.get(_X) or [_X, *[""] * rows[0].count(separator)]
    check_shape(path, columns=len(names))
    timed = _share_a_clock(first, len(names))
    if timed and rows[0].startswith(separator):  # There is no X column, so the times come from the header.
        timed = bool(first.number("Delta_X"))
        if timed:
            rows = [f"{t_s!r}{row}" for t_s, row in zip(_times_s(segments), rows, strict=True)]
    headings = [_heading(name.strip(), first.cell("Y_Unit_Label", index)) for index, name in enumerate(names)]
    headings[0] = "time" if timed else _X
    return TextTable(path, headings, len(rows), len(headings), rows, [i + 1 for i in numbers], separator)


def _segments(lines: list[str], separator: str) -> list[_Segment]:
    segments = [_Segment()]
    special = False
    for i, line in enumerate(lines):
        tag = line.partition(separator)[0].strip()
        if special or tag == _START_SPECIAL:
            special = tag != _END_SPECIAL
        elif not tag or tag[0] in _ROW_STARTS:
            if line.strip(f"{separator} "):
                segments[-1].rows.append(i)
        elif tag != _END_OF_HEADER:
            if segments[-1].rows:
                segments.append(_Segment())
            segments[-1].tags[tag] = line.rstrip(separator).split(separator)
    return [segment for segment in segments if segment.rows]


def _share_a_clock(segment: _Segment, width: int) -> bool:
    channels = [index for index in range(1, width) if segment.number("Samples", index) != 0]
    steps = {segment.number("Delta_X", index) for index in channels} - {None}
    return len(steps) <= 1 and segment.cell("X_Dimension").lower() in ("", "time")


def _times_s(segments: list[_Segment]) -> list[float]:
    """For a file with no X column. A segment follows the one before, unless its X0 is later."""
    times_s: list[float] = []
    step_s = 0.0
    next_s = 0.0
    for segment in segments:
        step_s = segment.number("Delta_X") or step_s
        start_s = max(segment.number("X0") or 0.0, next_s)
        times_s += (start_s + step_s * row for row in range(len(segment.rows)))
        next_s = start_s + step_s * len(segment.rows)
    return times_s


def _heading(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit and name != _X and not name_and_unit(name)[1] else name
