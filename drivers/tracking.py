"""From a device's positions to samples: a velocity, and a check on what no checksum has vouched for."""

from math import dist, inf

from drivers.base import ZERO, Vec

VELOCITY_FILTER_S = 0.004
_FASTEST_M_S = 3.0  # Twice the hand speed limit, so that a real overspeed is still seen.
_SLACK_M = 0.001  # For an encoder's step, and for samples that arrive close together.
_BRISKEST_M_S2 = 30.0
_FORGET_S = 0.6
_Fix = tuple[float, Vec]  # A time and a position.
_NOWHERE: _Fix = (-inf, ZERO)


class VelocityFilter:
    """A first-order filter on the difference."""

    def __init__(self) -> None:
        self._position_m: Vec | None = None
        self._velocity_m_s = ZERO

    def step(self, step_s: float, position_m: Vec) -> Vec:
        last_m = self._position_m
        self._position_m = position_m
        if last_m is None or not dist(last_m, position_m) < inf:  # Keeps a non-finite value out of the filter.
            self._velocity_m_s = ZERO
        else:
            x, y, z = position_m
            px, py, pz = last_m
            vx, vy, vz = self._velocity_m_s
            keep_s = VELOCITY_FILTER_S
            span_s = VELOCITY_FILTER_S + step_s
            self._velocity_m_s = (
                (keep_s * vx + x - px) / span_s,
                (keep_s * vy + y - py) / span_s,
                (keep_s * vz + z - pz) / span_s,
            )
        return self._velocity_m_s


class JumpFilter:
    """Rejects a position that no hand could have reached, and a surprising one until the next bears it out."""

    def __init__(self) -> None:
        self.scale = 1.0  # True metres for each of the driver's, once calibrated.
        self._before = self._good = self._doubted = _NOWHERE

    def knows_the_place(self, t_s: float) -> bool:
        return t_s - self._good[0] < _FORGET_S

    def plausible(self, t_s: float, position_m: Vec) -> bool:
        now = (t_s, position_m)
        doubted = self._doubted
        if self.knows_the_place(t_s):
            accepted = self._reachable(self._good, now) and (self._expected(now) or self._reachable(doubted, now))
        else:
            accepted = self._reachable(doubted, now)
        if accepted:
            self._before = self._good
            self._good = now
        self._doubted = _NOWHERE if accepted else now
        return accepted

    def _reachable(self, start: _Fix, end: _Fix) -> bool:
        step_s = end[0] - start[0]
        return step_s < _FORGET_S and dist(start[1], end[1]) * self.scale <= _SLACK_M + _FASTEST_M_S * step_s

    def _expected(self, now: _Fix) -> bool:
        """Near where the handle was, or where it was heading."""
        before_s, before_m = self._before
        good_s, good_m = self._good
        t_s, position_m = now
        near_m = (_SLACK_M + _BRISKEST_M_S2 * (t_s - good_s) ** 2 / 2) / self.scale
        if dist(position_m, good_m) <= near_m:
            return True
        share = (t_s - good_s) / (good_s - before_s) if good_s > before_s else 0.0
        return dist(position_m, [b + (b - a) * share for a, b in zip(before_m, good_m, strict=True)]) <= near_m
