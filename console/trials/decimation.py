"""Thinning a signal for a plot."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class MinMaxDecimator:
    """Cuts samples down to the lowest and highest in each slice of time, so that no spike is hidden."""

    def __init__(self, t_s: NDArray[np.float64], slice_s: float) -> None:
        # Slices are fixed in time, so that a curve does not shimmer as it scrolls.
        self._starts = np.flatnonzero(np.diff(np.floor(t_s / slice_s), prepend=-np.inf))
        self._ends = np.append(self._starts[1:], len(t_s)) - 1
        self.t_s = np.column_stack([t_s[self._starts], t_s[self._ends]]).ravel()

    def thin(self, values: NDArray[Any]) -> NDArray[Any]:
        """A value for each of `t_s`: each slice's two extremes, in the order that the signal is heading."""
        pairs = np.column_stack([np.fmin.reduceat(values, self._starts), np.fmax.reduceat(values, self._starts)])
        falling = values[self._ends] < values[self._starts]
        pairs[falling] = pairs[falling, ::-1]
        return pairs.ravel()
