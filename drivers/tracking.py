"""From a device's positions to samples: a velocity, and a check on what no checksum has vouched for."""

from math import dist, inf

from drivers.base import ZERO, Vec

VELOCITY_FILTER_S = 0.004
_FASTEST_M_S = 3.0  # Twice the hand speed limit, so that a real overspeed is still seen.
_SLACK_M = 0.001  # For an encoder's step, and for samples that arrive close together.
_FORGET_S = 0.6


class Velocity:
    """A first-order filter on the difference."""

    def __init__(self) -> None:
        self._position_m: Vec | None = None
        self._velocity_m_s = ZERO

    def step(self, step_s: float, position_m: Vec) -> Vec:
        last_m, self._position_m = self._position_m, position_m
        if last_m is None or not dist(last_m, position_m) < inf:  # Keeps a non-finite value out of the filter.
            self._velocity_m_s = ZERO
        else:
            (x, y, z), (px, py, pz), (vx, vy, vz) = position_m, last_m, self._velocity_m_s
            keep_s, span_s = VELOCITY_FILTER_S, VELOCITY_FILTER_S + step_s
            self._velocity_m_s = (
                (keep_s * vx + x - px) / span_s,
                (keep_s * vy + y - py) / span_s,
                (keep_s * vz + z - pz) / span_s,
            )
        return self._velocity_m_s


class Jumps:
    """Rejects a position that no hand could have reached from the last good one."""

    def __init__(self) -> None:
        self.scale = 1.0  # True metres for each of the driver's, once calibrated.
        self._good: tuple[float, Vec] = (-inf, ZERO)
        self._last: tuple[float, Vec] = (-inf, ZERO)

    def knows_the_place(self, t_s: float) -> bool:
        return t_s - self._good[0] < _FORGET_S

    def plausible(self, t_s: float, position_m: Vec) -> bool:
        """At first, and after a long silence, two positions in a row must agree."""
        then_s, then_m = self._good if self.knows_the_place(t_s) else self._last
        self._last = (t_s, position_m)
        step_s = t_s - then_s
        if step_s < _FORGET_S and dist(position_m, then_m) * self.scale <= _SLACK_M + _FASTEST_M_S * step_s:
            self._good = self._last
            return True
        return False
