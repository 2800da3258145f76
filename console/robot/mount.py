"""A breakaway mount between the arm and its tool, like the pneumatic ones on real rigs.

It is rigid up to a preload. Past that it gives way along the force, against a weak spring, as far as its stroke. At
the end of the stroke it is rigid again, and the force is whatever the arm's overrun makes it. The part that gives
way is weightless.
"""

from console.core.compiled import Record, kernel
from console.core.vec import ZERO, Vec, add_scaled, distance, length, mul

PRELOAD = 1.06  # Times the force limit that it is set for...
_AT_FULL_STROKE = 1.09  # ...and what its spring makes of that.
_SETTLED_M = 1e-6


class BreakawayMount(Record):
    stroke_m: float  # 0: the tool is bolted on.
    deflection_m: Vec  # Of the tool from its seat, in the base frame.

    @kernel
    def give_way(self, contact_n: Vec, limit_n: float, contact_n_m: float) -> bool:
        """One proximal step towards the balance of forces. Returns whether it moved, which changes the contact.

        `contact_n_m` is at least half of the contact's stiffness, or the steps would not converge.
        """
        if self.stroke_m == 0:
            return False
        unloaded_m = add_scaled(self.deflection_m, contact_n, 1 / contact_n_m)
        spring_n_m = (_AT_FULL_STROKE - PRELOAD) * limit_n / self.stroke_m
        size_m = (length(unloaded_m) * contact_n_m - PRELOAD * limit_n) / (contact_n_m + spring_n_m)
        deflection_m = mul(unloaded_m, min(size_m, self.stroke_m) / length(unloaded_m)) if size_m > 0 else ZERO
        seating = size_m <= 0 < length(self.deflection_m)
        if distance(deflection_m, self.deflection_m) < _SETTLED_M and not seating:
            return False
        self.deflection_m = deflection_m
        return True
