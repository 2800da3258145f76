"""How learned predictors see a signal: at fixed lags behind its newest sample, and fixed horizons ahead.

That makes them independent of the sample rate. Samples are rows of a time and a position.
"""

from math import log1p, sqrt, tanh

import numpy as np

from predictors.base import Array
from predictors.compiling import compiled

# In 240ths of a second, so that samples at 30, 60 and 120 Hz fall on them.
LAGS_S = np.array([0, 1, 2, 4, 6, 8, 12, 16, 20, 24, *range(32, 81, 8), 96, 112, 128, 152, 176, 208, 240, 288]) / 240
HORIZONS_S = np.array([2, 4, 6, 8, 12, 16, 20, 24, 32, 40, 48, 60, 72, 88, 104, 120]) / 240
SEGMENTS = len(LAGS_S) - 1
KNOTS = len(HORIZONS_S)
GROUP = 3  # Channels are taken in threes, as the axes of one point.
TINY = 1e-12

_RECENCY = np.diff(LAGS_S) * np.exp(-LAGS_S[1:] / 0.25)
RECENCY = _RECENCY / _RECENCY.sum()  # Each segment's weight in a measure of the present motion.
_CLOSEST_S = 0.0004
_KEPT = 6000  # Samples. At the closest spacing, they still cover the lags and the horizons.
_EASING_S = 0.1


class History:
    """The latest samples, in `samples[:count]`."""

    def __init__(self, channels: int) -> None:
        self.samples = np.zeros((2 * _KEPT, 1 + channels))
        self.count = 0
        self._times_s = self.samples[:, 0]
        self._positions = self.samples[:, 1:]
        self._kept_s = -np.inf

    def append(self, t_s: float, position: Array) -> None:
        if t_s - self._kept_s > _CLOSEST_S or self.count == 1:  # Otherwise it replaces the newest.
            if self.count == 2 * _KEPT:
                self.samples[:_KEPT] = self.samples[_KEPT:]
                self.count = _KEPT
            self.count = self.count + 1
            self._kept_s = t_s
        self._times_s[self.count - 1] = t_s
        self._positions[self.count - 1] = position


@compiled()
def interpolate(samples: Array, count: int, t_s: float, position: Array) -> float:
    """Sets the position at this time, held beyond the ends. Returns the gap between samples there, or -1."""
    low = 0
    high = count - 1
    if t_s <= samples[low, 0] or t_s >= samples[high, 0]:
        for channel in range(len(position)):
            position[channel] = samples[low if t_s <= samples[low, 0] else high, 1 + channel]
        return -1.0
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if samples[middle, 0] <= t_s else (low, middle)
    gap_s = samples[high, 0] - samples[low, 0]
    share = (t_s - samples[low, 0]) / gap_s
    for channel in range(len(position)):
        position[channel] = samples[low, 1 + channel] + share * (samples[high, 1 + channel] - samples[low, 1 + channel])
    return gap_s


@compiled()
def look(samples: Array, count: int, t_s: float, offsets_s: Array, positions: Array) -> float:
    """Sets a row of `positions` for each offset from t_s. Returns the longest gap that one fell in."""
    longest_s = 0.0
    for i in range(len(offsets_s)):
        longest_s = max(longest_s, interpolate(samples, count, t_s + offsets_s[i], positions[i]))
    return longest_s


@compiled()
def look_back(samples: Array, count: int, t_s: float, past: Array, scales: Array) -> None:
    """Sets each channel's velocity, its group's speed, and the sample spacing, for each segment, newest first.

    `past` is (channels, 3, SEGMENTS). The spacing is how a network is told of lost samples: it is
    logarithmic, and -1 before the first sample. `scales` is (channels, 2): the RMS velocity and speed.
    """
    channels = len(past)
    newer = np.empty(channels)
    older = np.empty(channels)
    interpolate(samples, count, t_s, newer)
    for k in range(SEGMENTS):
        # A hair inside the segment, so that a sample right on its end does not count as the next gap.
        gap_s = interpolate(samples, count, t_s - LAGS_S[k + 1] + 1e-4, older)
        spacing = -1.0 if gap_s < 0 else log1p(min(gap_s, 0.5) / 0.01) / 2
        interpolate(samples, count, t_s - LAGS_S[k + 1], older)
        for c in range(channels):
            past[c, 0, k] = (newer[c] - older[c]) / (LAGS_S[k + 1] - LAGS_S[k])
            past[c, 2, k] = spacing
        newer, older = older, newer
    for c in range(channels):
        own = whole = 0.0
        for k in range(SEGMENTS):
            square = 0.0
            for other in range(c - c % GROUP, min(c - c % GROUP + GROUP, channels)):
                square += past[other, 0, k] ** 2
            past[c, 1, k] = sqrt(square)
            own = own + RECENCY[k] * past[c, 0, k] ** 2
            whole = whole + RECENCY[k] * square
        scales[c, 0] = sqrt(own) + TINY
        scales[c, 1] = sqrt(whole) + TINY


@compiled()
def _travel(rates: Array, horizon_s: float) -> float:
    """From mean rates up to each knot. Past the last, the motion eases to a stop."""
    if horizon_s >= HORIZONS_S[-1]:
        end = rates[-1] * HORIZONS_S[-1]
        before = rates[-2] * HORIZONS_S[-2]
        eased_s = _EASING_S * tanh((horizon_s - HORIZONS_S[-1]) / _EASING_S)
        return end + (end - before) * eased_s / (HORIZONS_S[-1] - HORIZONS_S[-2])
    k = 0
    while HORIZONS_S[k + 1] < horizon_s:
        k += 1
    share = max(horizon_s - HORIZONS_S[k], 0.0) / (HORIZONS_S[k + 1] - HORIZONS_S[k])
    return horizon_s * (rates[k] + share * (rates[k + 1] - rates[k]))


@compiled()
def read_forecast(rates: Array, position: Array, age_s: float, horizon_s: float) -> tuple[Array, Array]:
    """A mean and deviation from `rates`, (2, channels, KNOTS), made `age_s` before the sample at `position`."""
    mean = np.empty(len(position))
    std = np.empty(len(position))
    for c in range(len(position)):
        mean[c] = position[c] + _travel(rates[0, c], age_s + horizon_s) - _travel(rates[0, c], age_s)
        growth = sqrt(min(max(horizon_s / HORIZONS_S[-1], 1.0), 20.0))
        std[c] = _travel(rates[1, c], min(horizon_s, HORIZONS_S[-1])) * growth + TINY
    return mean, std
