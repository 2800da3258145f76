"""What was read from a motion file or a trace, small enough to show at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from console.files.motion import read_motion
from console.files.tables import Values
from console.settings.motion import MotionSettings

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


def motion_preview(settings: MotionSettings, progress: Callable[[float], None]) -> Preview:
    motion = read_motion(settings)
    t_s, moved_mm = motion.t_s - motion.t_s[0], 1000 * (motion.position_m - motion.position_m[0])
    spans = " × ".join(f"{span_mm:,.1f}" for span_mm in np.ptp(moved_mm, axis=0))
    rate_hz = 1 / np.median(np.diff(t_s))
    summary = f"{t_s[-1]:,.2f} s: {len(t_s):,} samples at {rate_hz:,.4g} Hz. It spans {spans} mm."
    summary += "" if motion.gaps_s else " No gaps to bridge."  # Otherwise a note counts them.
    curves = {axis: thinned(t_s, values) for axis, values in zip("xyz", moved_mm.T, strict=True)}
    marks_s = np.array([*(sum(gap_s) / 2 for gap_s in motion.gaps_s), *motion.breaks_s]) - motion.t_s[0]
    return Preview(summary, motion.source, motion.notes, "Moved (mm)", curves, "mended", few_of(marks_s, t_s[-1]))
