"""Steps in recorded motion that no hand made: a tracker's placeholders, spikes, wraps and lasting jumps."""

from math import dist, pi
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from console.files.tables import Values

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]

_NEIGHBOURS = 4  # Steps on each side, which show how the hand was moving.
_FEWEST_MOVES = 6  # Motion with fewer was written by hand, and its steps are meant.
_PLACEHOLDERS = (0, 1, 99, 999, 999.9, 9999, 9999.9, 99_999, 999_999, 9_999_999)
_PERIODS = (1.0, 2 * pi, 360.0, *(2.0**bits for bits in range(8, 17)))  # Turns, radians, degrees, and counters.
_LONGEST_SPIKE_S = 0.5
_LONGEST_HOLD_S = 0.25  # A sensor that is slower than its logger repeats a value for up to this long.


class _Thresholds(NamedTuple):
    """A step is impossible if it passes all of these."""

    size_m: float
    speed_m_s: float
    acceleration_m_s2: float
    times_usual: float


class _Moves(NamedTuple):
    """The steps in which the position changed."""

    ends_s: Values
    sizes_m: Values


_JUMP = _Thresholds(size_m=0.02, speed_m_s=1.0, acceleration_m_s2=30.0, times_usual=8.0)
# Lower, since the value itself is already a sign.
_TO_PLACEHOLDER = _Thresholds(size_m=0.003, speed_m_s=0.05, acceleration_m_s2=0.0, times_usual=4.0)


def unwrapped(angles: Values) -> tuple[Values, int]:
    """A column that may be an angle, made continuous, and how often it wrapped."""
    known = np.flatnonzero(~np.isnan(angles))
    steps = np.diff(angles[known])
    if np.count_nonzero(steps) < _FEWEST_MOVES:
        return angles, 0
    span = np.ptp(angles[known])
    largest = np.abs(steps).max()
    for period in _PERIODS:
        if span > 1.001 * period or largest <= 0.75 * period:
            continue
        wraps = np.round(steps / period)
        rest = np.abs(steps - wraps * period)
        # Without its whole period, a step across the wrap must be like the others.
        if rest.max() < period / 4 and rest[wraps != 0].max() <= 2 * rest[wraps == 0].max(initial=0):
            angles = angles.copy()
            angles[known[1:]] -= np.cumsum(wraps) * period
            return angles, int(np.count_nonzero(wraps))
    return angles, 0


def placeholders(values: Values) -> Mask:
    """Rows, in the file's own units, that a tracker may have written for want of a position."""
    first = values[:, 0]
    alike = (values == first[:, None]).all(axis=1)
    alike[alike] = np.isin(np.abs(first[alike]), _PLACEHOLDERS)
    return alike


def dropouts(t_s: Values, position_m: Values, suspects: Mask) -> Mask:
    """Runs of the suspect rows that a hand could not have reached, or left."""
    if not suspects.any():
        return suspects
    edges = suspects[1:] != suspects[:-1]
    run_of = np.append(0, np.cumsum(edges))
    steps = np.flatnonzero(edges)
    sizes_m = _sizes_m(position_m[steps + 1] - position_m[steps])
    moves = _moves(t_s[~suspects], _sizes_m(np.diff(position_m[~suspects], axis=0)))
    steps = steps[_impossible(t_s[steps + 1], np.diff(t_s)[steps], sizes_m, moves, _TO_PLACEHOLDER)]
    return suspects & np.isin(run_of, [*run_of[steps], *run_of[steps + 1]])


def spikes(t_s: Values, position_m: Values) -> Mask:
    """Rows that are jumped to and back from: for a moment, or for as long as the value is frozen."""
    wild = np.zeros(len(t_s), bool)
    steps = jumps(t_s, position_m)
    if not len(steps):
        return wild
    starts = [0, *(steps + 1).tolist(), len(t_s)]
    found = []
    for number, start in enumerate(starts[:-1]):
        for end in starts[number + 1 : number + 1 + _NEIGHBOURS]:
            frozen = _frozen(position_m[start:end])
            if start == 0 or end == len(t_s):  # The tracker had not found the hand yet, or had lost it.
                returns = frozen
            else:
                before_m = position_m[start - 1]
                returns = dist(before_m, position_m[end]) < dist(before_m, position_m[start]) / 2
            if returns and (frozen or t_s[end - 1] - t_s[start] <= _LONGEST_SPIKE_S):
                found.append((not frozen, end - start, start, end))
                break
    # The sound motion between two spikes looks like one too, so the surest go first.
    for *_, start, end in sorted(found):
        if not wild[max(start - 1, 0) : end + 1].any():
            wild[start:end] = True
    return wild


def jumps(t_s: Values, position_m: Values) -> Places:
    """The samples after which the position jumps."""
    sizes_m = _sizes_m(np.diff(position_m, axis=0))
    steps = np.flatnonzero(sizes_m > _JUMP.size_m)
    if not len(steps):
        return steps
    moves = _moves(t_s, sizes_m)
    # A sensor that has stalled catches up all at once.
    since_s = np.diff(moves.ends_s, prepend=t_s[0])[moves.ends_s.searchsorted(t_s[steps + 1])]
    took_s = np.maximum(np.diff(t_s)[steps], np.minimum(since_s, _LONGEST_HOLD_S))
    return steps[_impossible(t_s[steps + 1], took_s, sizes_m[steps], moves, _JUMP)]


def joined(t_s: Values, position_m: Values, steps: Places) -> Values:
    """The motion with each of these steps replaced by one like those beside it."""
    steps_m = np.diff(position_m, axis=0)
    steps_s = np.diff(t_s)
    beside = np.clip(steps[:, None] + [-2, -1, 1, 2], 0, len(steps_s) - 1).astype(np.intp)
    sound = ~np.isin(beside, steps)
    travel_m = (steps_m[beside] * sound[..., None]).sum(axis=1)
    span_s = np.maximum((steps_s[beside] * sound).sum(axis=1), steps_s[steps])
    offsets_m = np.zeros_like(position_m)
    offsets_m[steps + 1] = travel_m * (steps_s[steps] / span_s)[:, None] - steps_m[steps]
    return position_m + np.cumsum(offsets_m, axis=0)


def _frozen(position_m: Values) -> bool:
    return bool((position_m[-1] == position_m[0]).all() and (position_m == position_m[0]).all())


def _sizes_m(steps_m: Values) -> Values:
    return np.sqrt(np.einsum("ij,ij->i", steps_m, steps_m))


def _moves(t_s: Values, sizes_m: Values) -> _Moves:
    return _Moves(t_s[1:][sizes_m > 0], sizes_m[sizes_m > 0])


def _impossible(ends_s: Values, took_s: Values, sizes_m: Values, moves: _Moves, test: _Thresholds) -> Mask:
    """Which of these steps pass the test, beside the moves around each."""
    if len(moves.ends_s) < _FEWEST_MOVES:
        return np.zeros(len(ends_s), bool)
    usual_s = float(np.median(np.diff(moves.ends_s)))
    if usual_s > _LONGEST_HOLD_S:
        return np.zeros(len(ends_s), bool)
    took_s = np.maximum(took_s, usual_s)  # A logger's stamps bunch.
    windows_m = sliding_window_view(np.pad(moves.sizes_m, _NEIGHBOURS + 1, "reflect"), 2 * _NEIGHBOURS + 1)
    usual_m = np.median(windows_m[moves.ends_s.searchsorted(ends_s) + 1], axis=1) * took_s / usual_s
    sudden = 4 * sizes_m / took_s**2 > test.acceleration_m_s2  # From rest to rest.
    fast = sizes_m / took_s > test.speed_m_s
    return sudden & fast & (sizes_m > np.maximum(test.size_m, test.times_usual * usual_m))
