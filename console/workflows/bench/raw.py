"""A test's raw data: a row a tick, written as it comes, and the only input to its analysis."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.engine import clock
from console.workflows.bench.errors import Aborted

Rows = NDArray[Any]
COLUMNS = {
    "t_s": ".6f",  # When the tick's force was due.
    "armed": "d",
    "force_n": ".6g",  # The last that was sent, along the tested axis.
    "wall_n_m": ".6g",
    "wall_ns_m": ".6g",
    "skipped": "d",
    "arrived_s": ".6f",  # Of the sample that came after the force. It and the rest are nan if none came.
    "asked_s": ".6f",
    "device_s": ".6f",
    "x_m": ".9g",
    "y_m": ".9g",
    "z_m": ".9g",
    "velocity_m_s": ".6g",
}
_ROW = ",".join(f"%{form}" for form in COLUMNS.values()) + "\n"
_BLOCK_ROWS = 500


class RawLog:
    """A thread writes, so that the loop never waits for the disk.

    It has the loop's priority, or else it could be put aside while it holds the interpreter.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("x", encoding="ascii", buffering=1)
        self._writer = ThreadPoolExecutor(1, initializer=clock.raise_priority)
        self._lines = [",".join(COLUMNS) + "\n"]
        self._writing: list[Future[int]] = []

    def add(self, row: tuple[float, ...]) -> None:
        self._lines.append(_ROW % row)

    def write_block(self) -> None:
        """Hands the waiting rows to the thread, if there are enough."""
        if len(self._lines) >= _BLOCK_ROWS:
            self._hand_over()

    def rows(self) -> Rows:
        self._finish()
        return np.loadtxt(self._path, [(name, float) for name in COLUMNS], delimiter=",", skiprows=1, ndmin=1)

    def close(self) -> None:
        with self._file, self._writer:
            self._finish()

    def _hand_over(self) -> None:
        while self._writing and self._writing[0].done():
            self._writing.pop(0).result()  # Raises if the disk is full.
        self._writing.append(self._writer.submit(self._file.write, "".join(self._lines)))
        self._lines = []

    def _finish(self) -> None:
        self._hand_over()
        while self._writing:
            self._writing.pop(0).result()


def sampled(rows: Rows) -> Rows:
    """The rows in which a sample came."""
    samples = rows[np.isfinite(rows["arrived_s"])]
    if len(samples) < 3:
        raise Aborted("too few samples came")
    return samples


def positions_m(rows: Rows) -> NDArray[np.float64]:
    return np.column_stack([rows[f"{name}_m"] for name in "xyz"])
