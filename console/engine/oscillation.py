"""Notices an unstable loop: force that swings, and again and again gives the hand more energy than it takes."""

from console.compiled import Record, kernel
from console.tick import TICK_S
from console.vec import ZERO, Vec, dot, length

_LEAST_SWING = 0.05  # Of the force limit. Smaller wiggles are noise.
_LONGEST_CYCLE_S = 10.0  # Plus two round trips.
_ACTIVE_SHARE, _KICK_SHARE = 0.03, 0.5  # Net work on the hand, over all the work done either way.
_LEAST_TRAVEL_M = 1e-4
_BUZZ_S = 0.15
_CARRIED_M_S = 0.025  # A longer push that moves the hand no faster than this is a surface moving.
_GROWTH, _SUSTAINED = 1.25, 0.9


class OscillationWatch(Record):
    """A cycle is a rise and fall of the force.

    A hand that taps a passive surface gets back no more than it gave, so that never counts.
    """

    rising: bool
    extreme_n: float
    trough_n: float
    peak_n: float
    net_j: float
    gross_j: float
    impulse_ns: float
    cycle_s: float
    pushed_s: float
    swings_n: Vec  # Of the latest unbroken run of active cycles, newest first.

    @kernel
    def reset(self) -> None:
        self.rising, self.extreme_n, self.swings_n = False, 0.0, ZERO
        self._start_cycle()

    @kernel
    def unstable(self, force_n: Vec, velocity_m_s: Vec, limit_n: float, round_trip_s: float) -> bool:
        size_n, work_j, least_n = length(force_n), dot(force_n, velocity_m_s) * TICK_S, _LEAST_SWING * limit_n
        self.net_j += work_j
        self.gross_j += abs(work_j)
        self.impulse_ns += size_n * TICK_S
        self.cycle_s += TICK_S
        self.pushed_s += TICK_S * (size_n > 0)
        if self.rising:
            self.peak_n = max(self.peak_n, size_n)
            self.rising, self.extreme_n = size_n > self.peak_n - least_n, size_n
            return False
        self.extreme_n = min(self.extreme_n, size_n)
        self.rising = size_n > self.extreme_n + least_n
        if self.peak_n > 0 and (self.rising or size_n == 0):
            return self._end_cycle(least_n, round_trip_s)
        return False

    @kernel
    def _end_cycle(self, least_n: float, round_trip_s: float) -> bool:
        swing_n = self.peak_n - max(self.extreme_n, self.trough_n)
        active = self.net_j > _ACTIVE_SHARE * max(self.gross_j, swing_n * _LEAST_TRAVEL_M)
        carried = self.pushed_s > _BUZZ_S and self.net_j < _CARRIED_M_S * self.impulse_ns
        kicked = self.pushed_s > _BUZZ_S and self.net_j > _KICK_SHARE * self.gross_j
        if self.cycle_s > _LONGEST_CYCLE_S + 2 * round_trip_s:
            self.swings_n = ZERO
        counts = active and not carried and swing_n > least_n
        newest_n, last_n, oldest_n = self.swings_n = (swing_n, self.swings_n[0], self.swings_n[1]) if counts else ZERO
        self._start_cycle()
        return 0 < (_SUSTAINED if kicked else _GROWTH) * last_n < newest_n or 0 < _SUSTAINED * oldest_n < newest_n

    @kernel
    def _start_cycle(self) -> None:
        self.trough_n, self.peak_n = self.extreme_n, 0.0
        self.net_j = self.gross_j = self.impulse_ns = self.cycle_s = self.pushed_s = 0.0
