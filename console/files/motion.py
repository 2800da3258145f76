"""Hand motion from one of our recordings or from a table."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.errors import InputError
from console.files.tables import Table, read_table
from console.files.units import LENGTHS_M, TIME_NAMES, times_s
from console.settings.motion import MotionSettings
from console.signals import vector
from console.trials.recording import Recording, is_recording
from drivers.base import CLUTCH, ENABLE, GRIP
from drivers.replay import Motion

_WIDEST_M = 5.0  # No hand moves further; a file that does is in other units.
_SLOWEST_HZ = 1.0


def read_motion(settings: MotionSettings) -> Motion:
    path = settings.file
    if path is None:
        raise InputError("master.file: choose the motion file to replay")
    motion = _from_recording(path) if is_recording(path) else _from_table(read_table(path), settings)
    if len(motion.t_s) < 2:
        raise InputError(f"{path}: motion needs at least two samples")
    if (span_m := np.ptp(motion.position_m, axis=0).max()) > _WIDEST_M:
        raise InputError(f"{path}: the hand would travel {span_m:.3g} m; check master.units and master.columns")
    return motion


def _from_recording(path: Path) -> Motion:
    turn = [f"hand_q{part}" for part in "wxyz"]
    rows = Recording(path).read(["t_s", "hand_x_m", "hand_y_m", "hand_z_m", "coupled", "grip", *turn])
    buttons = ((rows["coupled"] == 0) * CLUTCH + rows["grip"] * GRIP + ENABLE).astype(np.uint8)
    orientation = np.column_stack([rows[name] for name in turn]).astype(np.float64)
    return Motion(rows["t_s"], _counted(vector(rows, "hand_*_m"), rows["coupled"]), buttons, orientation)


def _counted(position_m: NDArray[np.float64], coupled: NDArray[Any]) -> NDArray[np.float64]:
    """Leaves out what never reached the robot: motion under a clutch or a stop, and the jump to a new device."""
    steps_m = np.diff(position_m, axis=0, prepend=position_m[:1])
    return position_m - np.cumsum(steps_m * (coupled == 0)[:, None], axis=0)


def _from_table(table: Table, settings: MotionSettings) -> Motion:
    position_m = np.zeros((len(table.rows), 3))
    for axis, column in _position_columns(table, settings).items():
        unit = settings.units or table.heading(column)[1] or "m"
        if unit not in LENGTHS_M:
            raise InputError(f"{table.path}: column {column + 1} is in {unit}, which is not a length")
        position_m[:, axis] = table.numbers(column) * LENGTHS_M[unit]
    if "coupled" in table.headings and table.heading(_position_columns(table, settings)[0])[0] == "hand_x":
        position_m = _counted(position_m, table.numbers(table.index("coupled")))  # One of our own exports.
    if settings.rate_hz:
        return Motion(np.arange(len(position_m)) / settings.rate_hz, position_m)
    index = table.find(TIME_NAMES) if settings.time_column is None else table.index(settings.time_column)
    if index is None:
        raise InputError(f"{table.path}: no column is named like t_s; set master.time_column or master.rate_hz")
    t_s, kept = times_s(table, index, settings.time_units)
    no_unit = not (settings.time_units or table.heading(index)[1])
    if no_unit and len(t_s) > 1 and np.median(np.diff(t_s)) >= 1 / _SLOWEST_HZ:
        raise InputError(f"{table.path}: column {index + 1} is unlikely to be seconds; set master.time_units")
    return Motion(t_s, position_m[kept])


def _position_columns(table: Table, settings: MotionSettings) -> dict[int, int]:
    """The column for each axis that has one."""
    if settings.columns:
        return dict(enumerate(map(table.index, settings.columns)))
    for name in ("{}", "hand_{}", "(pos|position|p)_?{}", "{}_?(pos|position)"):
        found = [table.find(re.compile(name.format(axis))) for axis in "xyz"]
        if None not in found:
            return {axis: index for axis, index in enumerate(found) if index is not None}
    if table.width == 3 and not table.headings and settings.time_column is None:
        return {0: 0, 1: 1, 2: 2}
    raise InputError(f"{table.path}: no columns are named like x_m, y_m and z_m; set master.columns")
