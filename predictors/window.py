"""How learned predictors see a signal: at fixed lags behind its newest sample, and fixed horizons ahead.

That makes them independent of the sample rate. A segment is the time between two lags, and a knot is one of the
horizons. A forecast is made of rates: the mean velocity from now up to each knot.
Samples are rows of a time and a position. In loops, `c` is a channel, `k` a segment and `h` a knot.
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
TINY = 1e-12  # Keeps a division or a logarithm finite at rest.

# The rows of a channel's `past`. The first two are also the columns of its `scales`.
VELOCITY = 0
SPEED = 1
SPACING = 2
# The rows of `rates`.
MEAN = 0
DEVIATION = 1

_RECENCY_S = 0.25
_RECENCY = np.diff(LAGS_S) * np.exp(-LAGS_S[1:] / _RECENCY_S)
RECENCY = _RECENCY / _RECENCY.sum()  # Each segment's weight in a measure of the present motion.
_CLOSEST_S = 0.0004
_KEPT = 6000  # Samples. At the closest spacing, they still cover the lags and the horizons.
_EASING_S = 0.1
_NO_GAP = -1.0  # Outside the samples.
_INSIDE_S = 1e-4
# The shipped weights were trained with these two.
_LONGEST_SPACING_S = 0.5
_SPACING_UNIT_S = 0.01
_MOST_VARIANCE_GROWTH = 20.0  # Beyond the last knot.


class History:
    """The latest samples, in `samples[:count]`."""

    def __init__(self, channels: int) -> None:
        self.samples = np.zeros((2 * _KEPT, 1 + channels))
        self.count = 0
        self._times_s = self.samples[:, 0]
        self._positions = self.samples[:, 1:]
        self._kept_s = -np.inf

    def append(self, t_s: float, position: Array) -> None:
        """Adds a sample. One that comes very soon after the last replaces it, unless that was the first."""
        if t_s - self._kept_s > _CLOSEST_S or self.count == 1:
            if self.count == 2 * _KEPT:
                self.samples[:_KEPT] = self.samples[_KEPT:]
                self.count = _KEPT
            self.count += 1
            self._kept_s = t_s
        self._times_s[self.count - 1] = t_s
        self._positions[self.count - 1] = position


@compiled()
def group_of(channel: int, channels: int) -> range:
    """The channels that are axes of the same point as this one."""
    first = channel - channel % GROUP
    return range(first, min(first + GROUP, channels))


@compiled()
def interpolate(samples: Array, count: int, t_s: float, position: Array) -> float:
    """Sets the position at this time, held beyond the ends. Returns the gap between samples there, or -1."""
    low = 0
    high = count - 1
    if t_s <= samples[low, 0] or t_s >= samples[high, 0]:
        end = low if t_s <= samples[low, 0] else high
        for c in range(len(position)):
            position[c] = samples[end, 1 + c]
        return _NO_GAP
    while high - low > 1:
        middle = (low + high) // 2
        if samples[middle, 0] <= t_s:
            low = middle
        else:
            high = middle
    gap_s = samples[high, 0] - samples[low, 0]
    share = (t_s - samples[low, 0]) / gap_s
    for c in range(len(position)):
        position[c] = samples[low, 1 + c] + share * (samples[high, 1 + c] - samples[low, 1 + c])
    return gap_s


@compiled()
def resample(samples: Array, count: int, t_s: float, offsets_s: Array, positions: Array) -> float:
    """Sets a row of `positions` for each offset from t_s. Returns the longest gap that one fell in."""
    longest_s = 0.0
    for i in range(len(offsets_s)):
        gap_s = interpolate(samples, count, t_s + offsets_s[i], positions[i])
        longest_s = max(longest_s, gap_s)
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
        gap_s = interpolate(samples, count, t_s - LAGS_S[k + 1] + _INSIDE_S, older)
        spacing = _NO_GAP if gap_s < 0 else log1p(min(gap_s, _LONGEST_SPACING_S) / _SPACING_UNIT_S) / 2
        interpolate(samples, count, t_s - LAGS_S[k + 1], older)
        for c in range(channels):
            past[c, VELOCITY, k] = (newer[c] - older[c]) / (LAGS_S[k + 1] - LAGS_S[k])
            past[c, SPACING, k] = spacing
        newer, older = older, newer
    for c in range(channels):
        mean_square_velocity = 0.0
        mean_square_speed = 0.0
        for k in range(SEGMENTS):
            square_speed = 0.0
            for other in group_of(c, channels):
                square_speed += past[other, VELOCITY, k] ** 2
            past[c, SPEED, k] = sqrt(square_speed)
            mean_square_velocity += RECENCY[k] * past[c, VELOCITY, k] ** 2
            mean_square_speed += RECENCY[k] * square_speed
        scales[c, VELOCITY] = sqrt(mean_square_velocity) + TINY
        scales[c, SPEED] = sqrt(mean_square_speed) + TINY


@compiled()
def _travel(rates: Array, horizon_s: float) -> float:
    """The distance covered in `horizon_s`, at one channel's rates. Past the last knot, the motion eases to a stop."""
    if horizon_s >= HORIZONS_S[-1]:
        end = rates[-1] * HORIZONS_S[-1]
        before = rates[-2] * HORIZONS_S[-2]
        eased_s = _EASING_S * tanh((horizon_s - HORIZONS_S[-1]) / _EASING_S)
        return end + (end - before) * eased_s / (HORIZONS_S[-1] - HORIZONS_S[-2])
    h = 0
    while HORIZONS_S[h + 1] < horizon_s:
        h += 1
    share = max(horizon_s - HORIZONS_S[h], 0.0) / (HORIZONS_S[h + 1] - HORIZONS_S[h])
    return horizon_s * (rates[h] + share * (rates[h + 1] - rates[h]))


@compiled()
def read_forecast(rates: Array, position: Array, age_s: float, horizon_s: float) -> tuple[Array, Array]:
    """A mean and deviation from `rates`, (2, channels, KNOTS), made `age_s` before the sample at `position`."""
    mean = np.empty(len(position))
    std = np.empty(len(position))
    # Past the last knot, the variance grows as a random walk's does.
    growth = sqrt(min(max(horizon_s / HORIZONS_S[-1], 1.0), _MOST_VARIANCE_GROWTH))
    for c in range(len(position)):
        mean[c] = position[c] + _travel(rates[MEAN, c], age_s + horizon_s) - _travel(rates[MEAN, c], age_s)
        std[c] = _travel(rates[DEVIATION, c], min(horizon_s, HORIZONS_S[-1])) * growth + TINY
    return mean, std
