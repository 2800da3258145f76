"""Round trips from a table, in which a loss may be marked in many ways."""

import re
from math import inf

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError
from console.core.wording import counted
from console.files.cells import NUMBER
from console.files.tables import LOST_WORDS, DataTable, Values
from console.files.times import TIME_NAMES, at_rows, times_s
from console.files.units import TIMES_S, name_and_unit
from console.link.probes import Probes
from console.link.settings import TraceFormat

Mask = NDArray[np.bool_]
_DELAY_NAMES = re.compile(r"(rtt|round_?trip(_time|_delay)?|delay|latency|ping|response_?time)")
_ONE_WAY_NAMES = re.compile(r"(owd|one_?way(_delay|_latency)?|(delay|latency)_one_?way)")
_UNIT_NAMES = re.compile(r"units?")
_FAILURE = r"fail.*|error|lost|.*time_? ?d?_? ?out.*|.*unreachable|down|false"
# Columns that say how a probe ended, and the words in each that mean a loss.
_OUTCOMES = {
    re.compile(r"status|result|outcome"): re.compile(_FAILURE),
    re.compile(r"ok|success|received|replied|reachable|alive"): re.compile(rf"0(\.0)?|no|{_FAILURE}"),
    re.compile(r"(is_)?lost|dropped|timed_?out"): re.compile(r"1(\.0)?|yes|true.*"),
}
_ABOUT_A_LOSS = re.compile(r"err|code|status|reason|lost|loss|timeout|drop|fail")
_FULL_SCALE = re.compile(r"999+(\.9+)?|32767|65535|2147483647|4294967295|1000000+")
_STANDS_OUT = 3  # A value this many times the next is a code, and no delay.
_SLOWEST_STEP_S = 5.01
_USUAL_DELAYS_MS = (1, 5000)  # Delays with no unit are taken as milliseconds only in this range.


def from_table(table: DataTable, form: TraceFormat) -> Probes:
    """The probes in a table, with a note on each thing that was taken for a loss or left out."""
    index = _delay_column(table, form)
    name = table.heading(index)[0]
    values = table.numbers(index, LOST_WORDS)
    notes = []
    others = _of_other_topics(table, values)
    if others.any():
        notes.append(f"Passed over {counted(int(others.sum()), 'row')} that only other columns fill.")
    lost = ~(values >= 0)  # Loggers also mark a loss with -1.
    for find in (_failed, _full_scale, _zeros):
        marked, how = find(table, np.where(lost, np.nan, values))
        marked = marked & ~lost
        if marked.any():
            notes.append(f"Took {counted(int(marked.sum()), 'probe')} {how} as lost.")
            lost |= marked
    delays_s, unit = _in_seconds(table, index, np.where(lost, np.nan, values), form, notes)
    one_way = form.one_way or bool(_ONE_WAY_NAMES.fullmatch(name))
    round_trips_s = np.where(lost, inf, delays_s * (2 if one_way else 1))
    source = f"{table.title(index)}, as {'one-way delays' if one_way else 'round trips'} in {unit}"
    if form.rate_hz:
        return Probes(np.arange(np.count_nonzero(~others)) / form.rate_hz, round_trips_s[~others], source, notes)
    clocks = table.named(TIME_NAMES) if form.time_column is None else [table.index(form.time_column)]
    clocks = [column for column in clocks if column != index]
    if not clocks:
        advice = "link.trace_time_column or link.trace_rate_hz"
        raise InputError(f"{table.path}: no other column is named like t_s or time_ms; set {advice}")
    t_s, rows = times_s(table, clocks[0], form.time_units, _SLOWEST_STEP_S, "link.trace_time_units", ~others[:, None])
    round_trips_s = at_rows(np.where(others, np.nan, round_trips_s)[:, None], rows)[:, 0]
    probed = ~np.isnan(round_trips_s)
    t_s = t_s[probed]
    return Probes(t_s - t_s[0], round_trips_s[probed], source, notes)


def _of_other_topics(table: DataTable, values: Values) -> Mask:
    """Rows with a number in a column that is empty wherever there is a delay, as when topics are exported together."""
    empty = np.isnan(values)
    others = np.zeros(table.length, bool)
    if not empty.any() or empty.all():
        return others
    first = int(empty.argmin())
    for index in range(table.width):
        if table.words(index, first + 1)[first] in ("", "nan") and not _ABOUT_A_LOSS.search(table.heading(index)[0]):
            filled = np.array([bool(NUMBER.fullmatch(word)) for word in table.words(index)])
            if not (filled & ~empty).any():
                others |= filled
    return others


def _delay_column(table: DataTable, form: TraceFormat) -> int:
    if form.column is not None:
        return table.index(form.column)
    if found := table.named(_DELAY_NAMES) or table.named(_ONE_WAY_NAMES):
        return table.only(found, "link.trace_column")
    if table.named(TIME_NAMES) or (table.width > 1 and not (table.width == 2 and _unit_column(table, 0))):
        raise InputError(f"{table.path}: no column is named like delay_ms or rtt_ms; set link.trace_column")
    return 0


def _unit_column(table: DataTable, index: int) -> list[str]:
    """Each row's unit, from a column that is named so, or from one with no name beside the delays."""
    beside = [index + 1] if index + 1 < table.width and not table.heading(index + 1)[0] else []
    for column in table.named(_UNIT_NAMES) or beside:
        words = table.words(column)
        units = {word: name_and_unit(f"x {word}")[1] for word in set(words) if word.isalpha()}
        if TIMES_S.keys() & units.values():
            return [units.get(word, "") for word in words]
    return []


def _in_seconds(
    table: DataTable, index: int, values: Values, form: TraceFormat, notes: list[str]
) -> tuple[Values, str]:
    """Losses are NaN. Also returns the unit's name."""
    answered = values[~np.isnan(values)]
    stated = table.unit(index)
    if units := _unit_column(table, index):
        sizes_s = np.array([TIMES_S.get(unit, np.nan) for unit in units])
        lacking = np.isnan(sizes_s) & (values > 0)
        if lacking.any():
            raise table.error(int(lacking.argmax()), index, "this delay has no unit, where others have one")
        return values * np.nan_to_num(sizes_s), "each row's unit"
    if form.units and stated not in ("", form.units):
        notes.append(f"The file says {stated}, but it is read in {form.units}, as set.")
    if unit := form.units or stated:
        if unit not in TIMES_S:
            raise InputError(f"{table.path}: column {index + 1} is in {unit}, which is not a time")
        return values * TIMES_S[unit], unit
    _check_milliseconds(table, answered)
    return values * TIMES_S["ms"], "ms"


def _check_milliseconds(table: DataTable, delays: Values) -> None:
    """Refuses delays with no unit that may be in another, or in two."""
    if not len(delays):
        return
    advice = "put the unit in the heading, like rtt_s, or set link.trace_units"
    least, most = _USUAL_DELAYS_MS
    typical = np.median(delays)
    if not least <= typical <= most:
        raise InputError(f"{table.path}: delays of {typical:g} may not be ms; {advice}")
    positive = np.sort(delays[delays > 0])
    if len(positive) < 4:
        return
    widest_gap = int(np.argmax(positive[1:] / positive[:-1]))
    low = positive[: widest_gap + 1]
    high = positive[widest_gap + 1 :]
    two_clusters = min(len(low), len(high)) > 1 and high[0] > 100 * low[-1]
    about_a_thousand_apart = 500 < np.median(high) / np.median(low) < 2000
    if two_clusters and about_a_thousand_apart:
        both = f"{np.median(low):g} and of {np.median(high):g}"
        raise InputError(f"{table.path}: delays of {both} look like two units; if they are in one, {advice}")


def _failed(table: DataTable, values: Values) -> tuple[Mask, str]:
    """Loggers often write the time-out, or the last delay, beside a word for the failure."""
    marked = np.zeros(len(values), bool)
    for names, failure in _OUTCOMES.items():
        for index in table.named(names):
            words = table.words(index)
            if not any(re.fullmatch(r"[2-9]|\d\d+", word) for word in set(words)):  # A count is no flag.
                marked |= np.isin(words, [word for word in set(words) if failure.fullmatch(word)])
    return marked, "that another column marks as failed"


def _full_scale(table: DataTable, values: Values) -> tuple[Mask, str]:
    """Such as 9999 or 65535, far above every other delay."""
    distinct = np.unique(values[values > 0])
    if len(distinct) < 2 or distinct[-1] < _STANDS_OUT * distinct[-2]:
        return np.zeros(len(values), bool), ""
    word = f"{distinct[-1]:.12g}"
    return (values == distinct[-1]) & bool(_FULL_SCALE.fullmatch(word)), f"with a delay of {word}"


def _zeros(table: DataTable, values: Values) -> tuple[Mask, str]:
    """A delay of zero is real only where the others come down to it."""
    zeros = values == 0
    distinct = np.unique(values[values > 0])
    apart = len(distinct) > 1 and distinct[0] > _STANDS_OUT * np.diff(distinct).min()
    apart = apart and distinct[0] > np.median(values[values > 0]) / 10
    return zeros & apart, "with a delay of 0"
