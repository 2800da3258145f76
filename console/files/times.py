"""A table's time column."""

import re

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError
from console.files.clock_jumps import LONGEST_PAUSE_S, long_steps
from console.files.tables import MISSING_WORDS, DataTable, Values
from console.files.units import TIMES_S

TIME_NAMES = re.compile(
    r"t|time|time_?stamp|elapsed(_time)?|(pub|send|sent)_time|seconds|millis|micros|date_?time|epoch|unix_?time"
)
LONGEST_S = 366 * 86_400
_SHORTEST_STEP_S = 1e-7
_COARSEST_S = 0.1
_FEW_DISTINCT = 0.6  # With a smaller share of distinct times, the clock is coarser than the samples.
_EPOCH_S = (1e9, 4e9)  # From 2001 to 2096.
_SPREADSHEET_DAYS = (30_000, 80_000)


def times_s(
    table: DataTable,
    index: int,
    unit: str | None,
    slowest_step_s: float,
    key: str,
    known: NDArray[np.bool_] | None = None,
) -> tuple[Values, NDArray[np.intp]]:
    """Rising times from zero, and which rows they are for: of rows with the same time, the last counts.

    With no unit they are seconds, unless they step by `slowest_step_s` or more. `key` is the setting for the unit.
    `known` says which values each row has. Rows with none may lack a time or be out of order, and rows with
    only some may share a time.
    """
    needed = None if known is None or known.all() else np.asarray(known.any(axis=1))
    values = table.dates_s(index)
    if values is None:
        values = table.numbers(index, frozenset() if needed is None else MISSING_WORDS)
    else:
        unit = "s"
    rows = np.arange(len(values)) if needed is None else _timed_rows(table, index, values, needed)
    values = values[rows]
    unit = unit or table.unit(index) or _unit_by_size(table, index, values, slowest_step_s, key)
    if unit not in TIMES_S:
        raise InputError(f"{table.path}: column {index + 1} is in {unit}, which is not a time")
    t_s = (values - values[0]) * TIMES_S[unit]
    steps_s = np.diff(t_s)
    if (steps_s < 0).any():
        raise table.error(rows[np.argmax(steps_s < 0) + 1], index, "time goes backwards")
    if t_s[-1] - steps_s[long_steps(t_s, LONGEST_PAUSE_S)].sum() > LONGEST_S:  # A clock may be set from 1970.
        raise table.error(rows[np.argmax(t_s > LONGEST_S)], index, "over the limit of a year from the first row")
    kept = np.append(steps_s >= _SHORTEST_STEP_S, True)
    if len(steps_s) and kept.sum() == 1:
        raise table.error(0, index, "time never advances")
    often_repeated = kept.mean() < _FEW_DISTINCT and (known is None or _repeats(known[rows], kept))
    if often_repeated and np.median(steps_s[kept[:-1]]) > _COARSEST_S:
        raise table.error(rows[kept.argmin() + 1], index, "the times are too coarse to tell rows apart; give the rate")
    return t_s[kept] - t_s[kept][0], rows[kept]


def at_rows(values: Values, rows: NDArray[np.intp]) -> Values:
    """Each of the rows that `times_s` gave, with NaN filled from the rows above it that have the same time."""
    if len(rows) == len(values):
        return values
    row_numbers = np.arange(len(values))[:, None]
    newest_known = np.maximum.accumulate(np.where(np.isnan(values), -1, row_numbers))[rows]
    previous_rows = np.append(-1, rows[:-1])[:, None]
    return np.where(newest_known > previous_rows, np.take_along_axis(values, newest_known, 0), np.nan)


def _repeats(known: NDArray[np.bool_], last: NDArray[np.bool_]) -> bool:
    """Whether a value is often given more than once at a time."""
    return bool(last.sum() < _FEW_DISTINCT * known.sum(axis=0).max())


def _timed_rows(table: DataTable, index: int, values: Values, needed: NDArray[np.bool_]) -> NDArray[np.intp]:
    lacking = needed & np.isnan(values)
    if lacking.any():
        raise table.error(int(lacking.argmax()), index, "a time is missing")
    timed = np.flatnonzero(~np.isnan(values))
    return timed if (np.diff(values[timed]) >= 0).all() else np.flatnonzero(needed)


def _unit_by_size(table: DataTable, index: int, values: Values, slowest_step_s: float, key: str) -> str:
    for unit in ("ms", "us", "ns"):
        if _EPOCH_S[0] < values[0] * TIMES_S[unit] < _EPOCH_S[1]:
            return unit
    if _SPREADSHEET_DAYS[0] < values[0] < values[-1] < min(values[0] + 1, _SPREADSHEET_DAYS[1]):
        raise table.error(0, index, f"{values[0]:g} looks like a spreadsheet's date, in days; give times in s or ms")
    step = np.median(np.diff(values)) if len(values) > 1 else 0.0
    if step >= slowest_step_s:
        raise InputError(
            f"{table.path}: column {index + 1} steps by {step:g}, which is unlikely to be seconds;"
            f" put its unit in the heading, like time_ms, or set {key}"
        )
    return "s"
