"""Hand motion from a table, a file of arrays, a ROS bag, or JIGSAWS kinematics."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError
from console.core.wording import counted, listed
from console.files import jumps
from console.files.archives import read_workbook
from console.files.arrays import read_arrays
from console.files.bags import read_bag
from console.files.file_types import FileType, data_text, text_table
from console.files.motion_settings import MotionFormat
from console.files.repair import bridged, repair
from console.files.tables import MISSING_WORDS, Column, DataTable, Values
from console.files.times import TIME_NAMES, at_rows, times_s
from console.files.units import LENGTHS_M, foreign_unit
from drivers.replay import Motion

_SLOWEST_STEP_S = 1.0
_POSITION_NAMES = ("(pos|position|p)_?{}", "{}_?(pos|position)", ".*_position_{}", "(.*_)?(point|translation|ee)_{}")
_JIGSAWS_WIDTH = 76
_JIGSAWS_HZ = 30.0
_JIGSAWS_COLUMNS = {"master": (1, 2, 3, 20, 21, 22), "slave": (58, 59, 60, 39, 40, 41)}  # The arms are crossed.


def motions_in_tables(path: Path, kind: FileType, settings: MotionFormat) -> list[Motion]:
    """Every motion in the file: one for each hand, in each array or episode."""
    return [motion for table in _tables(path, kind, settings) for motion in _from_table(table, settings)]


def _tables(path: Path, kind: FileType, settings: MotionFormat) -> list[DataTable]:
    match kind:
        case FileType.TEXT:
            return [text_table(data_text(path), path)]
        case FileType.WORKBOOK:
            return [read_workbook(path)]
        case FileType.MAT | FileType.NUMPY | FileType.PARQUET:
            return read_arrays(path, kind, settings.variable, settings.units, settings.columns)
    return [read_bag(path, kind, settings.variable)]


def without_clutched_travel(position_m: NDArray[np.float64], coupled: NDArray[Any]) -> NDArray[np.float64]:
    """Leaves out what never reached the robot: motion under a clutch or a stop, and the jump to a new device."""
    steps_m = np.diff(position_m, axis=0, prepend=position_m[:1])
    return position_m - np.cumsum(steps_m * (coupled == 0)[:, None], axis=0)


def _from_table(table: DataTable, settings: MotionFormat) -> list[Motion]:
    if table.width == _JIGSAWS_WIDTH and not any(table.headings) and settings.time_column is None:
        columns = settings.columns or _JIGSAWS_COLUMNS[settings.side]
        rate_hz = settings.rate_hz or _JIGSAWS_HZ
        settings = settings.model_copy(update={"columns": columns, "rate_hz": rate_hz})
    columns = settings.columns or _position_columns(table, settings)
    hands = [_positions(table, columns[first : first + 3], settings) for first in range(0, len(columns), 3)]
    known = ~np.isnan(np.column_stack([hand.values for hand in hands]))
    t_s, rows = _times_s(table, settings, known)
    path_m = None
    exogenous = None
    if settings.path_columns:
        path = _positions(table, settings.path_columns, settings)
        path_m = _in_3d(bridged(t_s, at_rows(path.values, rows)) * path.scales_m)
    if settings.exogenous_columns:
        signals = np.column_stack([_values(table, table.index(column)) for column in settings.exogenous_columns])
        exogenous = bridged(t_s, at_rows(signals, rows))
    return [_motion(table, hand, t_s, rows, settings, path_m, exogenous) for hand in hands]


class _Positions(NamedTuple):
    indexes: list[int]
    values: Values  # A column for each axis, in the file's own units. NaN is missing.
    scales_m: list[float]
    units: list[str]
    notes: list[str]


def _motion(
    table: DataTable,
    hand: _Positions,
    t_s: Values,
    rows: NDArray[np.intp],
    settings: MotionFormat,
    path_m: Values | None,
    exogenous: Values | None,
) -> Motion:
    values = at_rows(hand.values, rows)
    notes = hand.notes
    suspects = jumps.placeholders(values)
    position_m = values * hand.scales_m
    exported = "coupled" in table.headings and table.heading(hand.indexes[0])[0] == "hand_x"  # By Farhand.
    if exported:
        position_m = without_clutched_travel(position_m, table.numbers(table.index("coupled"))[rows])
    if settings.rate_hz and table.empty_rows:
        notes.append(f"Skipped {counted(table.empty_rows, 'empty row')}; for a missed sample, write nan.")
    repaired = repair(t_s, position_m, suspects, settings.keep_jumps or exported)
    names = [table.title(index) for index in hand.indexes]
    part = f"{table.source}: " if table.source else ""
    return Motion(
        repaired.t_s,
        _in_3d(repaired.position_m),
        path_m=None if path_m is None else path_m[repaired.rows],
        exogenous=None if exogenous is None else exogenous[repaired.rows],
        source=f"{part}{listed(names)}, in {listed(hand.units)}",
        notes=(*notes, *repaired.notes),
        gaps_s=tuple(map(tuple, repaired.gaps_s.tolist())),
        breaks_s=tuple(repaired.breaks_s.tolist()),
    )


def _in_3d(points_m: Values) -> Values:
    """Axes with no column stay at zero."""
    return np.pad(points_m, ((0, 0), (0, 3 - points_m.shape[1])))


def _values(table: DataTable, index: int) -> Values:
    values = table.numbers(index, MISSING_WORDS)
    if np.isnan(values).all():
        raise InputError(f"{table.path}: column {index + 1} holds no numbers")
    return values


def _positions(table: DataTable, columns: Sequence[Column], settings: MotionFormat) -> _Positions:
    indexes = list(map(table.index, columns))
    notes: list[str] = []
    stated = [table.unit(index) for index in indexes]
    given = set(stated) - {""}
    shared = given.pop() if len(given) == 1 else table.length_unit  # A heading may be "x (mm), y, z".
    units = [settings.units or unit or shared or "m" for unit in stated]
    for index, unit, own in zip(indexes, units, stated, strict=True):
        heading = table.headings[index] if index < len(table.headings) else ""
        other = "" if settings.units or settings.factor != 1 else foreign_unit(heading)
        if other or unit not in LENGTHS_M:
            advice = "; set master.factor to the metres in one" if other else ""
            raise InputError(f"{table.path}: column {index + 1} is in {other or unit}, which is not a length{advice}")
        if (own or shared or unit) != unit and not notes:
            notes.append(f"The file says {own or shared}, but it is read in {unit}, as set.")
    values = [_values(table, index) for index in indexes]
    if settings.factor != 1 and not settings.keep_jumps:
        unwrapped = list(map(jumps.unwrapped, values))
        values = [angles for angles, _ in unwrapped]
        if wraps := sum(count for _, count in unwrapped):
            notes.append(f"Followed an angle across {counted(wraps, 'wrap')}.")
    scales_m = [LENGTHS_M[unit] * settings.factor for unit in units]
    return _Positions(indexes, np.column_stack(values), scales_m, units, notes)


def _times_s(table: DataTable, settings: MotionFormat, known: NDArray[np.bool_]) -> tuple[Values, NDArray[np.intp]]:
    """Times, and the rows that they are for."""
    if settings.rate_hz:
        return np.arange(table.length) / settings.rate_hz, np.arange(table.length)
    found = table.named(TIME_NAMES) if settings.time_column is None else [table.index(settings.time_column)]
    if not found:
        raise InputError(f"{table.path}: no column is named like t_s; set master.time_column or master.rate_hz")
    return times_s(table, found[0], settings.time_units, _SLOWEST_STEP_S, "master.time_units", known)


def _position_columns(table: DataTable, settings: MotionFormat) -> tuple[int, ...]:
    source = "hand" if settings.side == "master" else "slave"
    for name in ("{}", source + "_{}", *_POSITION_NAMES):
        found = [table.named(re.compile(name.format(axis))) for axis in "xyz"]
        if all(found):
            return tuple(table.only(each, "master.columns") + 1 for each in found)
    unnamed = [index for index in range(table.width) if not table.heading(index)[0]]
    if unnamed == [0, 1, 2] and settings.time_column is None:
        return (1, 2, 3)
    cause = f"of its {table.width} columns, none are named like x_m, y_m and z_m; set master.columns"
    headings = ", ".join(heading.strip()[:40] for heading in table.headings[:20] if heading.strip())
    if headings:
        cause += f" (it has {headings})"
    raise InputError(f"{table.path}: {cause}")
