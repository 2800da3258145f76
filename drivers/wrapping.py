"""Readings that wrap round, as an absolute encoder's do, and other steps that no hand made."""

from collections import deque
from collections.abc import Sequence
from math import dist, log2

from drivers.tracking import HAND_ACCELERATION_M_S2

_SLACK_M = 0.002
_STANDS_OUT = 4.0  # Times the motion on either side of it.
_FEWEST_BITS = 8
_Fix = tuple[float, Sequence[float]]  # A time and a position. A named tuple takes longer to make.


class TurnCounter:
    """Counts each axis's turns. All is in the device's own units, and a period of zero never wraps."""

    def __init__(self, axes: int, period: float) -> None:
        self.period = period
        self._offsets = [0.0] * axes
        self._trusted: Sequence[float] | None = None

    def unwrapped(self, readings: Sequence[float]) -> list[float]:
        """The readings with their whole turns added."""
        return [reading + offset for reading, offset in zip(readings, self._offsets_for(readings), strict=True)]

    def trust(self, readings: Sequence[float]) -> None:
        """Only a trusted reading can add a turn, so a damaged line leaves no offset."""
        self._offsets = self._offsets_for(readings)
        self._trusted = readings

    def _offsets_for(self, readings: Sequence[float]) -> list[float]:
        if not self.period or self._trusted is None:
            return self._offsets
        return [
            offset + self._wrap(last, reading)
            for offset, last, reading in zip(self._offsets, self._trusted, readings, strict=True)
        ]

    def _wrap(self, last: float, reading: float) -> float:
        if max(abs(last), abs(reading)) > 1.01 * self.period:
            return 0.0  # The sketch counts its own turns.
        return self.period * round((last - reading) / self.period)


def counter_period(before: float, after: float) -> float:
    """The size of the binary counter whose overflow this step is, or zero."""
    step = abs(after - before)
    bits = round(log2(max(step, 1)))
    period = 2.0**bits
    nearly_a_period = abs(step - period) < period / 16
    within_range = max(abs(before), abs(after)) <= period
    return period if bits >= _FEWEST_BITS and nearly_a_period and within_range else 0.0


class StepDetector:
    """Notices a position that moves all at once, and stays there."""

    def __init__(self) -> None:
        self._fixes: deque[_Fix] = deque(maxlen=4)
        self._step: tuple[Sequence[float], Sequence[float]] | None = None  # From where, and to where.

    @property
    def stepped(self) -> bool:
        return self._step is not None

    def observe(self, t_s: float, position_m: Sequence[float], scale: float) -> None:
        """A step shows one reading late. `scale` is true metres for each of these."""
        self._fixes.append((t_s, position_m))
        if len(self._fixes) < 4:
            return
        earlier, before, after, later = self._fixes
        before_s, before_m = before
        after_s, after_m = after
        step_s = after_s - before_s
        usual_m = max(_travel_m(earlier, before, step_s), _travel_m(after, later, step_s))
        most_m = _STANDS_OUT * usual_m + (_SLACK_M + HAND_ACCELERATION_M_S2 * step_s**2 / 2) / scale
        if self._step is None and dist(before_m, after_m) > most_m:
            self._step = (before_m, after_m)
        if self._step is None:
            return
        from_m, to_m = self._step
        if dist(position_m, from_m) < dist(position_m, to_m):
            self._step = None  # It was only a glitch.
            self._fixes.clear()


def _travel_m(start: _Fix, end: _Fix, over_s: float) -> float:
    """Lines come in bunches, so one that came early may have been printed at the usual time."""
    start_s, start_m = start
    end_s, end_m = end
    span_s = max(end_s - start_s, 1e-6)
    return dist(start_m, end_m) * max(over_s / span_s, 1.0)
