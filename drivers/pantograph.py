"""The five-bar linkage of Haply's planar devices. Joint 1 is at the origin, and y points away from the motors."""

from cmath import phase, rect
from math import acos, degrees, isfinite, radians, sqrt
from typing import NamedTuple

Pair = tuple[float, float]
_LEAST_SINE = 0.02  # Of the angle between the forearms. Nearer to straight, torque says little about force.


def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


class Pantograph(NamedTuple):
    """Two driven arms, `spacing_m` apart, whose forearms meet at the handle. Points and forces are x + iy."""

    arm_m: float
    forearm_m: float
    spacing_m: float

    def position_m(self, angles_deg: Pair) -> complex | None:
        """The handle, as x + iy. None if the forearms cannot meet."""
        if not isfinite(sum(angles_deg)):
            return None
        left, right = self._elbows(angles_deg)
        span_m = abs(right - left)
        if not 0 < span_m <= 2 * self.forearm_m:
            return None
        outwards = 1j * (right - left) / span_m
        return (left + right) / 2 + outwards * sqrt(self.forearm_m**2 - span_m**2 / 4)

    def levers_m(self, angles_deg: Pair) -> tuple[complex, complex] | None:
        """The handle's travel for a radian of each joint: the Jacobian's columns. None where it is singular."""
        handle = self.position_m(angles_deg)
        if handle is None:
            return None
        left, right = self._elbows(angles_deg)
        left_forearm = handle - left
        right_forearm = handle - right
        spread = _cross(left_forearm, right_forearm)
        if abs(spread) < _LEAST_SINE * self.forearm_m**2:
            return None
        # While one joint turns, the handle moves at right angles to the other's forearm.
        first = -1j * right_forearm * _cross(left, left_forearm) / spread
        second = 1j * left_forearm * _cross(right - self.spacing_m, right_forearm) / spread
        return first, second

    def torques_nm(self, angles_deg: Pair, force_n: complex) -> Pair:
        """τ = Jᵀ f, or zero where it is singular."""
        first, second = self.levers_m(angles_deg) or (0j, 0j)
        return (first.conjugate() * force_n).real, (second.conjugate() * force_n).real

    def force_n(self, angles_deg: Pair, torques_nm: Pair) -> complex:
        """f = J⁻ᵀ τ, or zero where it is singular."""
        first, second = self.levers_m(angles_deg) or (0j, 0j)
        area = _cross(first, second)
        return 1j * (torques_nm[1] * first - torques_nm[0] * second) / area if area else 0j

    def angles_deg(self, position_m: complex) -> Pair:
        """With the elbows out. A point out of reach gives the nearest stretch."""

        def bend(reach_m: float) -> float:
            cosine = (self.arm_m**2 + reach_m**2 - self.forearm_m**2) / (2 * self.arm_m * max(reach_m, 1e-9))
            return acos(min(max(cosine, -1.0), 1.0))

        right = position_m - self.spacing_m
        return degrees(phase(position_m) + bend(abs(position_m))), degrees(phase(right) - bend(abs(right)))

    def _elbows(self, angles_deg: Pair) -> tuple[complex, complex]:
        return rect(self.arm_m, radians(angles_deg[0])), self.spacing_m + rect(self.arm_m, radians(angles_deg[1]))
