"""The latest rows, for plots and overlays."""

import numpy as np
from numpy.typing import NDArray

from console.signals import Layout, Rows
from console.tick import RATE_HZ

LONGEST_S = 30
_KEPT_ROWS = (LONGEST_S + 5) * RATE_HZ


class History:
    def __init__(self, layout: Layout) -> None:
        self._bytes = np.zeros((2 * _KEPT_ROWS, layout.dtype.itemsize), np.uint8)
        self._bytes.fill(0)  # Takes its memory now, rather than seeming to leak for the first minute.
        self._rows: Rows = self._bytes.view(layout.dtype)[:, 0]
        self._count = 0

    def extend(self, rows: Rows) -> None:
        new = rows.view(np.uint8).reshape(len(rows), rows.itemsize)[-_KEPT_ROWS:]
        if self._count + len(new) > len(self._rows):
            self._bytes[:_KEPT_ROWS] = self._bytes[self._count - _KEPT_ROWS : self._count]
            self._count = _KEPT_ROWS
        self._bytes[self._count : self._count + len(new)] = new
        self._count += len(new)

    def last(self, span_s: float) -> Rows:
        """A view, good until the next `extend`."""
        rows = self._rows[max(self._count - round(span_s * RATE_HZ) - 1, 0) : self._count]
        return since(rows, rows["t_s"][-1] - span_s) if len(rows) else rows


def since(rows: Rows, t_s: float) -> Rows:
    return rows[np.searchsorted(rows["t_s"], t_s) :]


class Thinner:
    """Cuts samples down to the lowest and highest in each slice of time, so that no spike is hidden."""

    def __init__(self, t_s: NDArray[np.float64], slice_s: float) -> None:
        # Slices are fixed in time, so that a curve does not shimmer as it scrolls.
        self._starts = np.flatnonzero(np.diff(np.floor(t_s / slice_s), prepend=-np.inf))
        self._ends = np.append(self._starts[1:], len(t_s)) - 1
        self.t_s = np.column_stack([t_s[self._starts], t_s[self._ends]]).ravel()

    def thin(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        pairs = np.column_stack([np.fmin.reduceat(values, self._starts), np.fmax.reduceat(values, self._starts)])
        falling = values[self._ends] < values[self._starts]
        pairs[falling] = pairs[falling, ::-1]
        return pairs.ravel()
