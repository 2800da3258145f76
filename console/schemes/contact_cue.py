"""A light push from whatever blocks the robot, for a scheme whose own force may know nothing of it."""

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, add, clamp, dot, length, mix, mul, sub
from console.schemes.base import MasterState

_CUE_N = 2.0  # This force is a round trip old, so it is kept too light to throw the hand.
_ONSET_M = 0.002  # It grows over this much of the hand's travel past the tool.
_SUSTAINED_S = 0.2  # A graze is over before news of it comes.
_SMOOTHING_S = 0.1


class ContactCue(Record):
    contact_n: Vec  # The sensor's reading, averaged, or zero while nothing is touched.
    touched_s: float

    @kernel
    def added_to(self, modelled_n: Vec, state: MasterState) -> Vec:
        feedback = state.feedback
        touching = False
        for surface in feedback.surfaces:
            touching |= surface.touching and not surface.placed
        self.touched_s = self.touched_s + TICK_S if touching else max(min(self.touched_s, _SUSTAINED_S) - TICK_S, 0.0)
        sensed_n = mul(feedback.force_n, state.presence) if self.touched_s > _SUSTAINED_S else ZERO
        self.contact_n = mix(self.contact_n, sensed_n, TICK_S / _SMOOTHING_S)
        size_n = length(self.contact_n)
        if size_n < 0.01:
            return modelled_n
        direction = mul(self.contact_n, 1 / size_n)
        past_m = dot(sub(feedback.position_m, state.hand_m), direction)
        stiffness_n_m = min(_CUE_N / _ONSET_M, state.stiffness_limit_n_m)
        cue_n = clamp(stiffness_n_m * past_m, 0.0, min(size_n, _CUE_N))
        return add(modelled_n, mul(direction, max(cue_n - length(modelled_n), 0.0)))
