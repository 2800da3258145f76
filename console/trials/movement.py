"""Measures of motion. The filter, rate and thresholds are fixed, since the figures depend on them."""

from math import ceil, log, log2

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
RATE_HZ = 100
CUT_OFF_HZ = 6.0
START_M_S = 0.015
STOP_M_S = 0.005
LEAST_PAUSE_S = 0.15
LEAST_MOVE_S = 0.1
_SPARC_HZ = 10.0
_SPARC_FLOOR = 0.05
_SPARC_PADDING = 4


def smoothed(t_s: Array, position_m: Array) -> tuple[Array, Array]:
    """Times and positions at the fixed rate, through a second-order Butterworth filter run both ways.

    It is applied to the spectrum, since importing scipy's filters would take longer than scoring a trial.
    """
    even_s = np.arange(t_s[0], t_s[-1] + 1e-9, 1 / RATE_HZ)
    even_m = np.column_stack([np.interp(even_s, t_s, column) for column in position_m.T])
    if len(even_s) < 3:
        return even_s, even_m
    line_m = np.linspace(even_m[0], even_m[-1], len(even_m))
    loop_m = np.vstack([even_m - line_m, (line_m - even_m)[-2:0:-1]])  # Mirrored through each end, which stays put.
    ratio = np.tan(np.pi * np.fft.rfftfreq(len(loop_m))) / np.tan(np.pi * CUT_OFF_HZ / RATE_HZ)
    spectrum = np.fft.rfft(loop_m, axis=0) / (1 + ratio[:, None] ** 4)
    return even_s, line_m + np.fft.irfft(spectrum, axis=0)[: len(even_m)]


def speed_m_s(position_m: Array) -> Array:
    """Between each pair of samples."""
    return np.linalg.norm(np.diff(position_m, axis=0), axis=1) * RATE_HZ


def movements(speeds_m_s: Array) -> list[slice]:
    """A movement lasts while speed is above the lower threshold, and must pass the upper. Short pauses are in it."""
    edges = np.flatnonzero(np.diff(speeds_m_s > STOP_M_S, prepend=False, append=False))
    found: list[slice] = []
    for start, stop in edges.reshape(-1, 2).tolist():
        if speeds_m_s[start:stop].max() <= START_M_S:
            continue
        if found and start - found[-1].stop < LEAST_PAUSE_S * RATE_HZ:
            start = found.pop().start
        found.append(slice(start, stop))
    return [span for span in found if span.stop - span.start >= LEAST_MOVE_S * RATE_HZ]


def sparc(speeds: Array, rate_hz: float = RATE_HZ) -> float:
    """Spectral arc length (Balasubramanian and others, 2015). Nearer zero is smoother."""
    size = 2 ** (ceil(log2(len(speeds))) + _SPARC_PADDING)
    magnitude = np.abs(np.fft.rfft(speeds, size))
    magnitude = magnitude[np.fft.rfftfreq(size, 1 / rate_hz) <= _SPARC_HZ] / magnitude.max()
    kept = magnitude[: np.flatnonzero(magnitude >= _SPARC_FLOOR)[-1] + 1]
    return -float(np.hypot(1 / (len(kept) - 1), np.diff(kept)).sum())


def log_jerk(speeds: Array, rate_hz: float = RATE_HZ) -> float:
    """Log dimensionless jerk, scaled by peak speed. Nearer zero is smoother."""
    duration_s = len(speeds) / rate_hz
    jerk = np.diff(speeds, 2) * rate_hz**2
    return -log(max(duration_s**3 / speeds.max() ** 2 * float(jerk @ jerk) / rate_hz, 1e-12))
