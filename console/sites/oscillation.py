"""Notices an unstable loop: force that swings, and again and again gives the hand more energy than it takes."""

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, add_scaled, dot, length

_LEAST_SWING = 0.05  # Of the force limit. Smaller wiggles are noise.
_LONGEST_CYCLE_S = 10.0  # Plus two round trips.
_REST_S = 2.0  # The same. A gentle push after this long without force is a new press, not an echo of the last.
# Net work on the hand, over all the work done either way.
_ACTIVE_SHARE = 0.03
_KICK_SHARE = 0.5
_LEAST_TRAVEL_M = 1e-4
_BUZZ_S = 0.15
_CARRIED_M_S = 0.025  # A push that moves the hand no faster than this is a surface moving...
_LOOP_SHARE = 0.08  # ...unless this share of the work is not explained by where the hand ended up.
_THROW_M = 0.1  # Times the force limit: the most energy given to the hand...
_CREDIT_M = 0.5  # ...and the most owed to it.
_GROWTH = 1.25
_SUSTAINED = 0.9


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
    impulse_ns: Vec
    last_impulse_ns: Vec
    travel_m: Vec
    given_j: float  # Over all cycles.
    cycle_s: float
    pushed_s: float
    swings_n: Vec  # Of the latest unbroken run of active cycles, newest first.

    @kernel
    def reset(self) -> None:
        self.rising = False
        self.extreme_n = 0.0
        self.swings_n = ZERO
        self.given_j = 0.0
        self._start_cycle()

    @kernel
    def unstable(self, force_n: Vec, velocity_m_s: Vec, limit_n: float, round_trip_s: float) -> bool:
        size_n = length(force_n)
        work_j = dot(force_n, velocity_m_s) * TICK_S
        least_n = _LEAST_SWING * limit_n
        self.net_j += work_j
        self.gross_j += abs(work_j)
        self.impulse_ns = add_scaled(self.impulse_ns, force_n, TICK_S)
        self.travel_m = add_scaled(self.travel_m, velocity_m_s, TICK_S * (size_n > 0))
        self.cycle_s += TICK_S
        self.pushed_s += TICK_S * (size_n > 0)
        carried_j = _CARRIED_M_S * size_n * TICK_S * (self.given_j > 0)
        self.given_j = max(self.given_j + work_j - carried_j, -_CREDIT_M * limit_n)
        if self.given_j > _THROW_M * limit_n:  # Under a long delay, one swing is enough to throw the hand.
            return True
        if self.rising:
            self.peak_n = max(self.peak_n, size_n)
            self.rising = size_n > self.peak_n - least_n
            self.extreme_n = size_n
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
        one_way = dot(self.impulse_ns, self.last_impulse_ns) > 0  # A surface only ever pushes.
        slow = one_way and self.net_j < _CARRIED_M_S * length(self.impulse_ns)
        self.last_impulse_ns = self.impulse_ns
        loop_j = self.net_j - dot(self.impulse_ns, self.travel_m) / self.pushed_s
        carried = slow and loop_j < (_LOOP_SHARE if self.pushed_s > _BUZZ_S else _ACTIVE_SHARE) * self.gross_j
        kicked = self.pushed_s > _BUZZ_S and not slow and self.net_j > _KICK_SHARE * self.gross_j
        rested = slow and self.cycle_s - self.pushed_s > _REST_S + 2 * round_trip_s
        if rested or self.cycle_s > _LONGEST_CYCLE_S + 2 * round_trip_s:
            self.swings_n = ZERO
        if swing_n < self.swings_n[0] / 2:  # A ripple between two large swings does not break their run.
            elapsed_s = self.cycle_s
            self._start_cycle()
            self.cycle_s = elapsed_s
            return False
        counts = active and not carried and swing_n > least_n
        newest_n, last_n, oldest_n = self.swings_n = (swing_n, self.swings_n[0], self.swings_n[1]) if counts else ZERO
        self._start_cycle()
        return 0 < (_SUSTAINED if kicked else _GROWTH) * last_n < newest_n or 0 < _SUSTAINED * oldest_n < newest_n

    @kernel
    def _start_cycle(self) -> None:
        self.trough_n = self.extreme_n
        self.peak_n = 0.0
        self.net_j = self.gross_j = self.cycle_s = self.pushed_s = 0.0
        self.impulse_ns = self.travel_m = ZERO
