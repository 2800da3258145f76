"""Position forward, measured force back: x_slave(t) = x_hand(t − T₁), and F_hand(t) = F_sensed(t − T₂).

T₁ and T₂ are the one-way delays. It is unstable in contact under delay, and is the baseline to teach with.
"""

from console.core.compiled import Record, kernel
from console.core.vec import ZERO, mul
from console.schemes.base import MasterState, Scheme


class Master(Record):
    def __init__(self, settings: None, state: MasterState) -> None:
        """It remembers nothing."""

    @kernel
    def step(self, state: MasterState) -> None:
        state.goal.move(state.hand_m, state.hand_m_s)
        state.felt_n = ZERO  # Out of contact the sensor reads only noise, which must not push the hand.
        state.stiffness_n_m = 0.0
        for surface in state.feedback.surfaces:
            if surface.touching:
                state.felt_n = mul(state.feedback.force_n, state.presence)
                state.stiffness_n_m = max(state.stiffness_n_m, surface.stiffness_n_m)


class Direct(Scheme):
    rank = 2
    Master = Master
