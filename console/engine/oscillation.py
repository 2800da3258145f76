"""Notices an unstable loop: force that swings, and gives the hand more energy than it takes, again and again."""

from console.compiled import Record, kernel
from console.tick import TICK_S
from console.vec import ZERO, Vec, dot, length

_LEAST_SWING = 0.05  # Of the force limit. Smaller wiggles are noise.
_LONGEST_CYCLE_S = 4.0  # Plus two round trips.
_ACTIVE_SHARE = 0.03  # Net work on the hand, over all the work done either way.
_LEAST_TRAVEL_M = 1e-4
_GROWTH, _SUSTAINED = 1.25, 0.9


class OscillationWatch(Record):
    """A cycle runs from one rise of the force to the next.

    A hand that taps a passive surface gets back no more than it gave, so that never counts.
    """

    rising: bool
    extreme_n: float
    trough_n: float
    peak_n: float
    net_j: float
    gross_j: float
    cycle_s: float
    swings_n: Vec  # Of the latest unbroken run of active cycles, newest first.

    @kernel
    def reset(self) -> None:
        self.rising, self.extreme_n, self.trough_n, self.peak_n, self.swings_n = False, 0.0, 0.0, 0.0, ZERO
        self.net_j = self.gross_j = self.cycle_s = 0.0

    @kernel
    def unstable(self, force_n: Vec, velocity_m_s: Vec, limit_n: float, round_trip_s: float) -> bool:
        size_n, work_j, least_n = length(force_n), dot(force_n, velocity_m_s) * TICK_S, _LEAST_SWING * limit_n
        self.net_j += work_j
        self.gross_j += abs(work_j)
        self.cycle_s += TICK_S
        if self.rising:
            self.extreme_n = max(self.extreme_n, size_n)
            if size_n < self.extreme_n - least_n:
                self.rising, self.peak_n, self.extreme_n = False, self.extreme_n, size_n
            return False
        self.extreme_n = min(self.extreme_n, size_n)
        if size_n <= self.extreme_n + least_n:
            return False
        swing_n = self.peak_n - max(self.extreme_n, self.trough_n)
        active = self.net_j > _ACTIVE_SHARE * max(self.gross_j, swing_n * _LEAST_TRAVEL_M)
        if active and swing_n > least_n and self.cycle_s < _LONGEST_CYCLE_S + 2 * round_trip_s:
            self.swings_n = (swing_n, self.swings_n[0], self.swings_n[1])
        else:
            self.swings_n = ZERO
        self.rising, self.trough_n, self.extreme_n = True, self.extreme_n, size_n
        self.net_j = self.gross_j = self.cycle_s = 0.0
        newest_n, last_n, oldest_n = self.swings_n
        return 0 < _GROWTH * last_n < newest_n or 0 < _SUSTAINED * oldest_n < newest_n
