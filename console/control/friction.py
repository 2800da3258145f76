"""Sliding friction, as both sites model it: Coulomb's law, with viscous creep in place of sticking."""

from console.core.compiled import Record, kernel, shared
from console.core.tick import TICK_S
from console.core.vec import Vec, across, add_scaled, capped, mul

CREEP_NS_M = 80.0
MOST_FRICTION = 0.6  # The highest coefficient that is believed.
_STIFFEST_N_M = 4000.0


@shared
def friction_n(coefficient: float, normal_n: float, slip_m_s: Vec) -> Vec:
    """F = −min(μ N, b |v|) v / |v|."""
    return capped(mul(slip_m_s, -CREEP_NS_M), coefficient * max(normal_n, 0.0))


class FeltFriction(Record):
    """The same law behind a spring, so that it needs no velocity and is as stable on a device as a wall is."""

    force_n: Vec

    @kernel
    def step(self, step_m: Vec, normal: Vec, most_n: float, stiffness_limit_n_m: float) -> Vec:
        stiffness_n_m = min(_STIFFEST_N_M, stiffness_limit_n_m / 2)
        stretched_n = across(add_scaled(self.force_n, step_m, -stiffness_n_m), normal)
        self.force_n = capped(mul(stretched_n, 1 / (1 + stiffness_n_m / CREEP_NS_M * TICK_S)), most_n)
        return self.force_n
