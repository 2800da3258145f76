"""Fits the master's model of some solids to where the slave's touch finds them. Only a shift is fitted."""

from math import inf

from console.core.compiled import Record, kernel
from console.core.vec import Vec, add, add_scaled, dot, length, mul, sub
from console.protocol.packets import Feedback, Surfaces

AGREEMENT_M = 0.0015  # Model and touch may differ by this, as a ring leans or its flat sides turn.
_SOFTEST_SOLID_N_M = 3000.0
_LEAST_COSINE = 0.7  # Between a force and the normal that gave it.
_CORRECTION_SHARE = 0.05  # Of a misfit, with each packet.
_TINY_N = 1e-9


class Registration(Record):
    shift_m: Vec  # From where the solids were modelled.
    confirmed: bool  # The slave has met them where they are now believed to be.
    surrounds: bool  # The tool is known to be shut inside them, as in a pipe.
    at_slave: Surfaces  # For the model to set before `update`: its tangents nearest to the slave's tool.

    @kernel
    def to_model(self, position_m: Vec) -> Vec:
        return sub(position_m, self.shift_m)

    @kernel
    def place(self, surfaces: Surfaces) -> None:
        """Moves the model's surfaces to where they are believed to be."""
        for surface in surfaces:
            surface.point_m = add(surface.point_m, self.shift_m)
            surface.confirmed = self.confirmed

    @kernel
    def update(self, feedback: Feedback, other_contact: bool) -> None:
        """Moves the model out of where the tool is free, and up to where it is blocked.

        `other_contact`: the force could be from something that is not in the model.
        """
        force_n = length(feedback.estimated_n)
        direction = mul(feedback.estimated_n, 1 / max(force_n, _TINY_N))
        gap_m = inf  # To the nearest solid that could be giving that force...
        normal = direction  # ...and its normal.
        touching = False  # By the model.
        for surface in self.at_slave:
            height_m = surface.height_m(feedback.position_m)
            sunk_m = -height_m - force_n / _SOFTEST_SOLID_N_M
            if surface.known and sunk_m > AGREEMENT_M:
                self.shift_m = add_scaled(self.shift_m, surface.normal, -_CORRECTION_SHARE * sunk_m)
                self.confirmed = self.surrounds
                return
            touching |= surface.known and height_m < AGREEMENT_M
            if dot(surface.normal, direction) > _LEAST_COSINE and height_m < gap_m:
                gap_m = height_m
                normal = surface.normal
        if force_n == 0 or other_contact:
            return
        if gap_m < AGREEMENT_M:
            self.confirmed = True
        elif gap_m < inf:
            self.shift_m = add_scaled(self.shift_m, normal, _CORRECTION_SHARE * gap_m)
        elif self.surrounds and not touching:  # The tool is past the pipe's modelled centre.
            self.shift_m = add_scaled(self.shift_m, direction, _CORRECTION_SHARE * AGREEMENT_M)
