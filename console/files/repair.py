"""Makes motion of a table's positions: gaps are bridged and impossible jumps taken out, each with a note."""

from typing import NamedTuple

import numpy as np

from console.core.wording import counted
from console.files import clock_jumps, jumps
from console.files.jumps import Mask, Places
from console.files.tables import Values

_PAUSE_S = 0.25
_PAUSE_SAMPLES = 5
_GAP_SAMPLES = 1.5
_SMOOTH = 0.25  # How far a step may differ from those beside it, as a share of their size.


class RepairedMotion(NamedTuple):
    rows: Places  # Of those that it was given, the ones that are kept.
    t_s: Values
    position_m: Values
    notes: list[str]
    gaps_s: Values  # The start and end of each that was bridged.
    breaks_s: Values  # The first time after each leap or jump that was taken out.


def pause_s(t_s: Values) -> float:
    """In a longer step than this, nobody knows what the hand did."""
    return max(_PAUSE_S, _PAUSE_SAMPLES * float(np.median(np.diff(t_s)))) if len(t_s) > 1 else _PAUSE_S


def repair(t_s: Values, position_m: Values, suspects: Mask, keep_jumps: bool) -> RepairedMotion:
    """Missing values are NaN. `suspects` are the rows that may be a tracker's placeholders."""
    known = ~np.isnan(position_m)
    notes = []
    rows = np.arange(len(t_s)) if known.all() else _spanned(known)
    filled_m = position_m if known.all() else _filled(t_s, position_m, known)
    if not keep_jumps and len(rows) > 1:
        wild = rows[jumps.dropouts(t_s[rows], filled_m[rows], suspects[rows])]
        rest = np.delete(rows, rows.searchsorted(wild))
        wild = np.append(wild, rest[jumps.spikes(t_s[rest], filled_m[rest])])
        if len(wild):
            notes.append(f"Left out {counted(len(wild), 'sample')} that no hand could have reached, such as a dropout.")
            known[wild] = False
            rows = _spanned(known)
            filled_m = _filled(t_s, position_m, known)
    if len(rows) < 2:
        return RepairedMotion(rows, t_s[rows], filled_m[rows], notes, np.empty((0, 2)), np.empty(0))
    gaps, about_gaps = _gaps(t_s, known, rows)
    t_s = t_s[rows] - t_s[rows[0]]
    position_m = filled_m[rows]
    breaks = np.empty(0, np.intp)
    notes += about_gaps
    if not keep_jumps:
        breaks = np.setdiff1d(_leaps(t_s, position_m), gaps[:, 0])
        t_s, about_leaps = clock_jumps.closed(t_s, breaks)
        notes += about_leaps
        steps = jumps.jumps(t_s, position_m)
        if len(steps):
            notes.append(_about_jumps(t_s, position_m, steps))
            position_m = jumps.joined(t_s, position_m, steps)
            breaks = np.union1d(breaks, steps)
    pauses = np.setdiff1d(clock_jumps.long_steps(t_s, clock_jumps.SHORTEST_S), gaps[:, 0])
    if len(pauses):
        longest_s = np.diff(t_s)[pauses].max()
        notes.append(f"The times have {counted(len(pauses), 'pause')}, of up to {longest_s:,.1f} s.")
    return RepairedMotion(rows, t_s, position_m, notes, t_s[gaps], t_s[breaks + 1])


def _spanned(known: Mask) -> Places:
    """The rows that have any axis, from when every axis has begun until the first one ends."""
    if not known.any(axis=0).all():
        return np.array([], np.intp)
    first = known.argmax(axis=0).max()
    last = len(known) - known[::-1].argmax(axis=0).max()
    return first + np.flatnonzero(known[first:last].any(axis=1))


def _filled(t_s: Values, values: Values, known: Mask) -> Values:
    columns = zip(values.T, known.T, strict=True)
    return np.column_stack([np.interp(t_s, t_s[has], each[has]) if has.any() else each for each, has in columns])


def bridged(t_s: Values, values: Values) -> Values:
    """Other signals, with straight lines in place of what is missing."""
    return _filled(t_s, values, ~np.isnan(values)) if np.isnan(values).any() else values


def _gaps(t_s: Values, known: Mask, rows: Places) -> tuple[Places, list[str]]:
    """The places in `rows` on either side of each gap, and notes. Rows of another topic make none."""
    found = [np.empty((0, 2), np.intp)]
    notes: list[str] = []
    if known.all():
        return found[0], notes
    for has in known.T:
        present = np.flatnonzero(has)
        steps_s = np.diff(t_s[present])
        wide = np.flatnonzero((np.diff(present) > 1) & (steps_s > _GAP_SAMPLES * np.median(steps_s)))
        ends = np.column_stack([present[wide], present[wide + 1]])
        found.append(np.minimum(rows.searchsorted(ends), len(rows) - 1))
    gaps = np.unique(np.concatenate(found), axis=0)
    gaps = gaps[gaps[:, 0] < gaps[:, 1]]
    lengths_s = np.diff(t_s[rows[gaps]], axis=1)
    if len(gaps):
        notes.append(f"Bridged {counted(len(gaps), 'gap')}, of up to {1000 * lengths_s.max():,.0f} ms.")
    too_long = np.count_nonzero(lengths_s > pause_s(t_s[rows]))
    if too_long:
        notes.append(f"{counted(int(too_long), 'gap')} too long to trust: a straight line there is only a guess.")
    ends_s = t_s[-1] - t_s[0] - np.ptp(t_s[rows])
    if ends_s > np.median(np.diff(t_s[rows])) / _GAP_SAMPLES:
        notes.append(f"Left out {ends_s:,.2f} s at the ends, with no position.")
    if not notes and len(rows) < len(t_s):
        notes.append(f"Passed over {counted(len(t_s) - len(rows), 'row')} with no position, between regular samples.")
    return gaps, notes


def _leaps(t_s: Values, position_m: Values) -> Places:
    """Long steps in time that are too long for a pause, or that the hand sailed through as if none had passed."""
    found = clock_jumps.long_steps(t_s, _PAUSE_S)
    if not len(found):
        return found
    steps_m = np.diff(position_m, axis=0)
    steps_s = np.diff(t_s)
    before = np.maximum(found - 1, 0)
    after = np.minimum(found + 1, len(steps_s) - 1)
    expected_m = (steps_m[before] + steps_m[after]) / 2
    smooth = np.linalg.norm(steps_m[found] - expected_m, axis=1) < _SMOOTH * np.linalg.norm(expected_m, axis=1)
    beside = np.array([steps_s[before], steps_s[after]]) / np.median(steps_s)
    steady = ((beside > 1 / _GAP_SAMPLES) & (beside < _GAP_SAMPLES)).all(axis=0)
    return found[(smooth & steady) | (steps_s[found] > clock_jumps.LONGEST_PAUSE_S)]


def _about_jumps(t_s: Values, position_m: Values, steps: Places) -> str:
    sizes_mm = 1000 * np.linalg.norm(position_m[steps + 1] - position_m[steps], axis=1)
    up_to = "up to " if len(steps) > 1 else ""
    largest = sizes_mm.argmax()
    size = f"{up_to}{sizes_mm[largest]:,.0f} mm, at {t_s[steps[largest]]:.2f} s"
    return f"Took out {counted(len(steps), 'jump')} that no hand could make ({size})."
