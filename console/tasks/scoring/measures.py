"""Small measures that several tasks' scores share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.protocol.signals import Rows, vector
from console.tasks.scoring.base import HIGHER, Score

Array = NDArray[np.float64]
PROGRESS = Score("Progress", "%", "of the way, covered without a gap", HIGHER)


def rms(values: Array, factor: float = 1.0) -> float | None:
    return factor * float(np.sqrt(np.mean(np.square(values, dtype=np.float64)))) if len(values) else None


def percent_true(flags: NDArray[np.bool_]) -> float | None:
    return 100 * float(np.mean(flags)) if len(flags) else None


def progress_percent(rows: Rows) -> float:
    return 100 * float(rows["task_progress"][-1])


def rises(counter: NDArray[Any]) -> NDArray[np.intp]:
    """The rows in which a column of whole numbers is higher than in the row before."""
    return np.flatnonzero(np.diff(counter.astype(np.int64)) > 0) + 1


def contact_force_n(rows: Rows) -> Array:
    return np.linalg.norm(vector(rows, "contact_*_n"), axis=1)
