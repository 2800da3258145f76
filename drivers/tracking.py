"""From a device's positions to samples: a velocity, and a check on what no checksum has vouched for."""

from math import dist, inf

from drivers.base import ZERO, Vec

VELOCITY_FILTER_S = 0.004
_FASTEST_M_S = 3.0  # Twice the hand speed limit, so that a real overspeed is still seen.
_SLACK_M = 0.001  # For an encoder's step, and for samples that arrive close together.
HAND_ACCELERATION_M_S2 = 30.0  # The most that is expected of a hand: about 3 g.
_FORGET_S = 0.6  # After this long, the handle could be anywhere.
_Fix = tuple[float, Vec]  # A time and a position.
_NOWHERE: _Fix = (-inf, ZERO)


class VelocityFilter:
    """A first-order low-pass filter on the difference: v ← (τ v + Δx) / (τ + Δt), with τ = 4 ms."""

    def __init__(self) -> None:
        self._position_m: Vec | None = None
        self._velocity_m_s = ZERO

    def step(self, step_s: float, position_m: Vec) -> Vec:
        """The velocity in m/s, given a position that was measured `step_s` after the last."""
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
        self._previous = _NOWHERE  # The one that was accepted before the last.
        self._accepted = _NOWHERE
        self._rejected = _NOWHERE  # The last position, if it was rejected.

    def is_tracking(self, t_s: float) -> bool:
        """Whether a position was accepted recently enough to judge the next by."""
        accepted_s, _ = self._accepted
        return t_s - accepted_s < _FORGET_S

    def plausible(self, t_s: float, position_m: Vec) -> bool:
        """Whether to accept this position. It must be told of every one."""
        now = (t_s, position_m)
        if self.is_tracking(t_s):
            reachable = self._reachable(self._accepted, now)
            plausible = reachable and (self._expected(now) or self._reachable(self._rejected, now))
        else:
            plausible = self._reachable(self._rejected, now)
        if plausible:
            self._previous = self._accepted
            self._accepted = now
        self._rejected = _NOWHERE if plausible else now
        return plausible

    def _reachable(self, start: _Fix, end: _Fix) -> bool:
        start_s, start_m = start
        end_s, end_m = end
        step_s = end_s - start_s
        return step_s < _FORGET_S and dist(start_m, end_m) * self.scale <= _SLACK_M + _FASTEST_M_S * step_s

    def _expected(self, now: _Fix) -> bool:
        """Near where the handle was, or where it was heading."""
        previous_s, previous_m = self._previous
        last_s, last_m = self._accepted
        t_s, position_m = now
        near_m = (_SLACK_M + HAND_ACCELERATION_M_S2 * (t_s - last_s) ** 2 / 2) / self.scale
        if dist(position_m, last_m) <= near_m:
            return True
        share = (t_s - last_s) / (last_s - previous_s) if last_s > previous_s else 0.0
        heading_for_m = [last + (last - previous) * share for previous, last in zip(previous_m, last_m, strict=True)]
        return dist(position_m, heading_for_m) <= near_m
