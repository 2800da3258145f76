"""What was read from a motion file, small enough to show at once."""

from collections.abc import Callable

import numpy as np

from console.files.motion_settings import MotionSettings
from console.files.preview import Preview, few_of, thinned
from console.trials.hand_motion import read_motion


def motion_preview(settings: MotionSettings, progress: Callable[[float], None]) -> Preview:
    motion = read_motion(settings)
    t_s = motion.t_s - motion.t_s[0]
    moved_mm = 1000 * (motion.position_m - motion.position_m[0])
    spans = " × ".join(f"{span_mm:,.1f}" for span_mm in np.ptp(moved_mm, axis=0))
    rate_hz = 1 / np.median(np.diff(t_s))
    summary = f"{t_s[-1]:,.2f} s: {len(t_s):,} samples at {rate_hz:,.4g} Hz. It spans {spans} mm."
    summary += "" if motion.gaps_s else " No gaps to bridge."  # Otherwise a note counts them.
    curves = {axis: thinned(t_s, values) for axis, values in zip("xyz", moved_mm.T, strict=True)}
    marks_s = np.array([*(sum(gap_s) / 2 for gap_s in motion.gaps_s), *motion.breaks_s]) - motion.t_s[0]
    return Preview(summary, motion.source, motion.notes, "Moved (mm)", curves, "mended", few_of(marks_s, t_s[-1]))
