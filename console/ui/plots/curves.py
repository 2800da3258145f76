"""What a plot's curve can show, each as a function of the rows and the chosen axis."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.protocol.signals import vector

# The rows are the live history's or a recording's, and the axis is x, y or z.
Values = Callable[[Any, str], NDArray[Any]]
MILLI = 1000.0  # From m to mm, or from s to ms.
_LOSS_ROWS = 200  # Loss is counted over this many ticks...
_SPEED_ROWS = 20  # ...and speed over this many.


def signal(pattern: str, factor: float = 1.0) -> Values:
    """A column, scaled. A * in its name stands for the axis."""
    return lambda rows, axis: rows[pattern.replace("*", axis)] * np.float64(factor)


def signal_if_recorded(pattern: str) -> Values:
    """A plug-in's column. A recording has it only if the plug-in was installed then."""
    recorded = signal(pattern)

    def values(rows: Any, axis: str) -> NDArray[Any]:
        try:
            return recorded(rows, axis)
        except (KeyError, ValueError):
            return np.full(len(rows["t_s"]), np.nan)

    return values


def magnitude(pattern: str) -> Values:
    """The length of a vector signal."""
    return lambda rows, axis: np.sqrt(sum(rows[pattern.replace("*", each)] ** 2 for each in "xyz"))


def speed_mm_s(pattern: str) -> Values:
    """The speed of a position signal. The first few rows have none."""

    def values(rows: Any, axis: str) -> NDArray[Any]:
        t_s = rows["t_s"]
        position_m = vector(rows, pattern)
        steps_m = position_m[_SPEED_ROWS:] - position_m[:-_SPEED_ROWS]
        distance_m = np.sqrt(np.einsum("ij,ij->i", steps_m, steps_m))
        speed_m_s = np.full(len(rows), np.nan)
        speed_m_s[_SPEED_ROWS:] = distance_m / (t_s[_SPEED_ROWS:] - t_s[:-_SPEED_ROWS])
        return MILLI * speed_m_s

    return values


def loss_percent(direction: str) -> Values:
    """The share of the recent packets that were lost, of "command" or "feedback"."""

    def values(rows: Any, axis: str) -> NDArray[Any]:
        sent = rows[f"{direction}_sent"].astype(np.int64)
        lost = rows[f"{direction}_lost"].astype(np.int64)
        for counts in (sent, lost):
            counts -= counts[0]
            counts[_LOSS_ROWS:] -= counts[:-_LOSS_ROWS]
        return 100.0 * lost / np.maximum(sent, 1)

    return values


def tracking_error_mm(rows: Any, axis: str) -> NDArray[Any]:
    """The command, less where the robot is."""
    return MILLI * (rows[f"master_{axis}_m"] - rows[f"slave_{axis}_m"])


def ghost_error_mm(rows: Any, axis: str) -> NDArray[Any]:
    """The ghost that was predicted for each moment, less where the robot then was."""
    for_s = np.maximum.accumulate(rows["ghost_for_s"])
    predicted_m = np.interp(rows["t_s"], for_s, rows[f"ghost_{axis}_m"], left=np.nan)
    return MILLI * (predicted_m - rows[f"slave_{axis}_m"])
