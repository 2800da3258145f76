"""What was read from a motion file or a trace, small enough to show at once."""

from typing import NamedTuple

import numpy as np

from console.files.tables import Values

_MOST_SLICES = 500


class Preview(NamedTuple):
    summary: str
    source: str
    notes: tuple[str, ...]
    y_label: str
    curves: dict[str, tuple[Values, Values]]  # By name: times and values. NaN breaks a line.
    marked: str  # What the marks stand for.
    marks_s: Values


def thinned(t_s: Values, values: Values) -> tuple[Values, Values]:
    """The lowest and highest of each slice, so that no spike is lost."""
    if len(t_s) <= 2 * _MOST_SLICES:
        return t_s, values
    starts = np.linspace(0, len(t_s), _MOST_SLICES, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return np.repeat(t_s[starts], 2), extremes.ravel()


def few_of(marks_s: Values, duration_s: float) -> Values:
    """One for each slice that has any."""
    return marks_s[np.unique((marks_s / duration_s * _MOST_SLICES).astype(int), return_index=True)[1]]
