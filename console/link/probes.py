"""What the logs of ping and its like have in common: numbered probes, perhaps stamped, and a summary."""

import re
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np

from console.core.errors import InputError
from console.core.wording import counted
from console.files import clock_jumps
from console.files.tables import MOST_ROWS, Values

DECIMAL = r"\d{1,9}(?:[.,]\d{1,12})?"
ELISION = re.compile(r"(?i)\W{0,4}(\.{3,}|…|⋮|:|\W*(snip|cut|omitted|truncated)\w*).{0,60}")
_STAMP = re.compile(
    r"\s*\[?(?P<epoch>\d{1,12}[.,]\d+|\d{10})[\]:\s]"
    r"|.{0,30}?(?<![\w:])(?:\S*T)?(?P<hours>\d\d):(?P<minutes>\d\d):(?P<seconds>\d\d(?:[.,]\d+)?)"
)
_COUNTER = 2**16  # A probe's number has 16 bits.
_HALF = _COUNTER // 2
_DAY_S = 86_400
_FEWEST_STAMPED_S = 20  # Stamps in whole seconds say little about a shorter log.


class Probes(NamedTuple):
    """What any reader of delays gives."""

    t_s: Values  # When each was sent.
    round_trips_s: Values  # Infinite if lost.
    source: str
    notes: list[str]


class ProbeSummary(NamedTuple):
    """The totals that a tool prints at its end."""

    sent: int
    received: int
    span_s: float | None = None  # From the first probe to the last.


def number(text: str) -> float:
    """A decimal with a point or a comma."""
    return float(text.replace(",", "."))


def second_run(path: Path, line_number: int) -> InputError:
    return InputError(f"{path}: line {line_number}: a second ping run starts; keep one in a file")


def not_in_form(path: Path, line_number: int, line: str, tool: str) -> InputError:
    return InputError(f"{path}: line {line_number}: this reply is not in {tool}'s form: {line.strip()!r:.120}")


def only_a_summary(path: Path) -> InputError:
    return InputError(f"{path}: it has only a summary, and no line for each probe; run the tool without -q or -Q")


def about_excerpt(shown: int, summary: ProbeSummary) -> str:
    """The note for a log that shows only some of its probes."""
    whole = f"{counted(summary.sent, 'probe')} ({100 * (1 - summary.received / summary.sent):.3g}% lost)"
    return f"The log shows {shown:,} of its summary's {whole}; only those are played."


@dataclass
class ProbeRun:
    """One run's probes, by their numbers."""

    path: Path
    tool: str
    first_number: int  # That the tool gives to its first probe.
    round_trips_s: dict[int, float] = field(default_factory=dict)
    summary: ProbeSummary | None = None
    _sent_s: dict[int, float] = field(default_factory=dict)
    _after_cuts: set[int] = field(default_factory=set)
    _previous: int | None = None
    _cut: bool = False
    _whole_seconds: bool = True
    _by_day: bool = False

    def add(self, line_number: int, counter: int, round_trip_s: float, before: str = "") -> None:
        """`before` is the text ahead of the tool's own, which may be a time stamp."""
        if self._previous is not None:
            counter = self._previous + (counter - self._previous + _HALF) % _COUNTER - _HALF
        self._previous = counter
        if self._cut:
            self._after_cuts.add(counter)
            self._cut = False
        if self.round_trips_s.get(counter, inf) == inf:  # A late answer undoes a time-out.
            self.round_trips_s[counter] = round_trip_s
            stamp = _STAMP.match(before) if before and round_trip_s < inf else None
            if stamp:
                self._stamp(counter, stamp, round_trip_s)
        elif round_trip_s < inf:
            raise second_run(self.path, line_number)

    def mark_cut(self) -> None:
        """Someone has taken lines out here."""
        self._cut = True

    def probes(self) -> Probes:
        """Every probe in order, with those that were lost in silence put in."""
        if not self.round_trips_s:
            if self.summary and self.summary.received:
                raise only_a_summary(self.path)
            return Probes(np.zeros(1), np.array([inf]), self.tool, [])
        numbers = np.array(sorted(self.round_trips_s))
        if max(numbers[-1] - numbers[0], self.summary.sent if self.summary else 0) >= MOST_ROWS:
            raise InputError(f"{self.path}: over the limit of {MOST_ROWS:,} probes")
        shown_s = np.array([self.round_trips_s[each] for each in numbers.tolist()])
        silent, notes = self._silent_losses(numbers, int(np.isfinite(shown_s).sum()))
        round_trips_s = np.full(len(numbers) + silent.sum(), inf)
        round_trips_s[np.arange(len(numbers)) + np.cumsum(silent[:-1])] = shown_s
        period_s = self._period_s(notes)
        source = f"{self.tool}, taken as a probe a second" if period_s is None else self.tool
        return Probes(np.arange(len(round_trips_s), dtype=np.float64) * (period_s or 1.0), round_trips_s, source, notes)

    def _stamp(self, counter: int, stamp: re.Match[str], round_trip_s: float) -> None:
        seconds = stamp["epoch"] or stamp["seconds"]
        self._whole_seconds = self._whole_seconds and seconds.isdigit()
        self._by_day = not stamp["epoch"]
        minutes = 60 * int(stamp["hours"]) + int(stamp["minutes"]) if self._by_day else 0
        self._sent_s[counter] = 60 * minutes + number(seconds) - round_trip_s

    def _silent_losses(self, numbers: np.ndarray, replies: int) -> tuple[np.ndarray, list[str]]:
        """How many probes were lost with no line of their own, before each number and after the last.

        A number may also be absent because its line was cut out. The summary tells which.
        """
        holes = np.diff(numbers) - 1
        cut = np.isin(numbers[1:], list(self._after_cuts))
        summary = self.summary
        if summary is None:
            cut_out = int(holes[cut].sum())
            notes = [f"Joined the log where {counted(cut_out, 'probe')} had been cut out."] if cut_out else []
            return np.concatenate([[0], np.where(cut, 0, holes), [0]]), notes
        leading = max(numbers[0] - self.first_number, 0)
        trailing = summary.sent - leading - (numbers[-1] - numbers[0] + 1)
        if replies > summary.received or trailing < 0:
            counts = f"{summary.received:,} replies to {summary.sent:,} probes"
            raise InputError(f"{self.path}: its summary, of {counts}, has too few for the lines above it")
        if replies == summary.received:
            return np.concatenate([[leading], holes, [trailing]]), []
        unplaced = summary.sent - summary.received - (len(numbers) - replies)
        holes = np.where(~cut & (holes <= unplaced), holes, 0)
        if holes.sum() > unplaced:
            raise InputError(f"{self.path}: more lines are missing than its summary has losses; use the whole log")
        trailing %= _COUNTER
        if self._cut or trailing > unplaced - holes.sum():
            trailing = 0
        silent = np.concatenate([[0], holes, [trailing]])
        return silent, [about_excerpt(len(numbers) + int(silent.sum()), summary)]

    def _period_s(self, notes: list[str]) -> float | None:
        numbers = sorted(self._sent_s)
        sent_s = np.array([self._sent_s[each] for each in numbers])
        if self._by_day:
            sent_s = np.unwrap(sent_s, period=_DAY_S)
        if len(numbers) < 2 or (self._whole_seconds and np.ptp(sent_s) < _FEWEST_STAMPED_S):
            span_s = self.summary and self.summary.sent > 1 and self.summary.span_s
            return max(span_s, 0.001) / (self.summary.sent - 1) if self.summary and span_s else None
        steps_s = np.diff(sent_s)
        counts = np.diff(numbers)
        tolerance_s = clock_jumps.SHORTEST_S + (1.0 if self._whole_seconds else 0.0)
        leaping = np.abs(steps_s - counts * np.median(steps_s / counts)) > tolerance_s
        if self._whole_seconds:  # Most steps of a fast log are then zero, so their median says nothing.
            leaping &= np.abs(steps_s) > clock_jumps.LONGEST_PAUSE_S + counts
        if leaping.any() and not leaping.all():
            notes.append(f"Closed {counted(int(leaping.sum()), 'leap')} of the clock.")
            period_s = steps_s[~leaping].sum() / counts[~leaping].sum()
        else:
            period_s = (sent_s[-1] - sent_s[0]) / (numbers[-1] - numbers[0])
        if period_s < 1e-6:
            raise InputError(f"{self.path}: its time stamps do not advance")
        return float(period_s)
