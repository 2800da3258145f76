"""Units in tables' headings, and the time column."""

import re
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from console.errors import InputError
from console.files.tables import Table

LENGTHS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "um": 1e-6, "in": 0.0254}
TIMES_S = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "msec": 1e-3, "us": 1e-6, "usec": 1e-6, "ns": 1e-9}
TIME_NAMES = re.compile(r"t|time|time_?stamp|elapsed(_time)?|(pub|send|sent)_time|seconds|date_?time")
_SLOWEST_STEP_S = 5.0
_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d")


def times_s(table: Table, index: int, unit: str | None = None) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Rising times from zero, and which rows they are for: of rows with the same time, the last counts."""
    unit = unit or table.heading(index)[1]
    if _DATE.match(table.rows[0][index] if index < len(table.rows[0]) else ""):
        values, unit = _dates_s(table, index), "s"
    else:
        values = table.numbers(index)
    t_s = (values - values[0]) * TIMES_S.get(unit, 1.0)
    steps_s = np.diff(t_s)
    if (steps_s < 0).any():
        raise table.error(int(np.argmax(steps_s < 0)) + 1, index, "time goes backwards")
    if len(steps_s) and not t_s[-1]:
        raise table.error(0, index, "time never advances")
    if unit not in TIMES_S and len(steps_s) and np.median(steps_s) > _SLOWEST_STEP_S:
        raise InputError(
            f"{table.path}: column {index + 1} steps by {np.median(steps_s):g}, which is unlikely to be seconds;"
            " put its unit in the heading, like time_ms"
        )
    kept = np.append(steps_s > 0, True)
    return t_s[kept], kept


def _dates_s(table: Table, index: int) -> NDArray[np.float64]:
    stamps_s = []
    for i, row in enumerate(table.rows):
        try:
            moment = datetime.fromisoformat(row[index].strip())
        except (ValueError, IndexError) as error:
            raise table.error(i, index, "not an ISO 8601 date and time") from error
        stamps_s.append(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return np.array(stamps_s)
