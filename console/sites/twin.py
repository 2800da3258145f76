"""The master site's prediction of the slave, for the ghost."""

from math import inf

import numpy as np

from console.control.friction import friction_n
from console.control.governor import ReferenceGovernor
from console.control.guard import AT_EDGE
from console.control.supervisor import Executor
from console.core.compiled import Doubles, Record, doubles, kernel
from console.core.tick import RATE_HZ
from console.core.vec import (
    ZERO,
    Vec,
    across,
    add,
    add_scaled,
    capped,
    clamp,
    distance,
    dot,
    length,
    mix,
    mul,
    put,
    sub,
    take,
)
from console.protocol.packets import Command, Feedback, Goal, Surfaces

_CORRECTION_S = 0.15
_SPREAD_S = 0.5
_TRUST_S = 2.0
_LEAVING_S = 0.3  # A miss that a contact caused takes this long to die away.
_PRIOR_M2 = 1e-10  # With no evidence, a correction is trusted.
_ASTRAY_M = 0.007
_HISTORY_TICKS = 130 * RATE_HZ  # Longer than the longest round trip.
# Places in a tick's slot of the history, and its size.
_TICK = 0
_TOUCHED = 1
_POSITION = 2
_CORRECTION = 5
_SLOT = 8


class Twin(Record):
    """Runs the slave's own limits on each command as it is sent, against the surfaces as the master believes them.

    Feedback says which moment the slave is playing. Where the slave was then, less where the twin
    was, is what the nominal model lacks, and corrects the prediction as far as such misses have proved to last.

    A surface that the slave has yet to meet may be elsewhere, or soft. The twin slows for it as the slave will, and
    predicts its force, but is not stopped by it.
    """

    governor: ReferenceGovernor
    executor: Executor
    goal: Goal
    position_m: Vec
    force_n: Vec
    variance_m2: float  # Of recent misses.
    correction_m: Vec
    agreement_m2: float
    offered_m2: float
    corrected_s: float
    replaced_s: float
    unsure_until_s: float
    history: Doubles

    def __init__(self, governor: ReferenceGovernor) -> None:
        self.governor = governor
        self.history = doubles(np.full(_HISTORY_TICKS * _SLOT, -1.0))

    @kernel
    def step(self, t_s: float, command: Command, surfaces: Surfaces) -> None:
        governor = self.governor
        position_m = governor.position_m
        correction_m = mul(self.correction_m, self._trust())
        touched = False
        contact_n = 0.0
        normals = ZERO
        held_n = ZERO
        self.goal = command.goal
        self.force_n = ZERO
        for i in range(governor.contact_count):
            surface = surfaces[i]
            height_m = surface.height_m(position_m)
            force_n = 0.0
            touched |= command.goal.presses and dot(command.goal.force_n, surface.normal) > 0  # The slave will seek it.
            if surface.known and height_m < 0:
                touched = True
                force_n = -height_m * surface.stiffness_n_m
                correction_m = across(correction_m, surface.normal)  # The surface decides the depth.
            pressing_n = add_scaled(
                friction_n(surface.friction, force_n, across(governor.velocity_m_s, surface.normal)),
                surface.normal,
                force_n,
            )
            self.force_n = add(self.force_n, pressing_n)
            contact_n = max(contact_n, force_n)
            normals = add(normals, surface.normal)
            if surface.confirmed:
                held_n = add(held_n, pressing_n)
            elif surface.known:
                self.goal.search_m = 0.0
            if surface.curved:  # The slave has no model of it, and will not slow for it.
                height_m = inf
            governor.meet(i, surface, height_m, force_n * surface.confirmed, 0.0)
        self.force_n = capped(self.force_n, governor.limit_n())
        governor.sense(held_n, position_m, ZERO)
        governor.guard.watch(length(self.force_n))
        self.position_m = add(position_m, correction_m)
        if touched:
            self.unsure_until_s = t_s + _LEAVING_S
        self._remember(t_s, t_s < self.unsure_until_s)
        self.executor.steer(command, position_m, contact_n, normals, self.goal)
        governor.step(self.goal)

    @kernel
    def correct(self, t_s: float, feedback: Feedback, enclosed: bool) -> None:
        """`enclosed`: it is among modelled solids, and can end up on the wrong side of one."""
        if feedback.at_edge:
            self.governor.guard.warn(AT_EDGE)
        tick = round(max(feedback.playing_s, 0.0) * RATE_HZ)
        history = self.history
        at = tick % _HISTORY_TICKS * _SLOT
        if history[at + _TICK] != tick:
            return
        step_s = t_s - self.corrected_s
        self.corrected_s = t_s
        miss_m = sub(feedback.position_m, take(history, at + _POSITION))
        surprise_m2 = distance(miss_m, self.correction_m) ** 2
        self.variance_m2 += (surprise_m2 - self.variance_m2) * min(step_s / _SPREAD_S, 1.0)
        caught = feedback.at_rest and length(feedback.estimated_n) > 0 and length(miss_m) > _ASTRAY_M
        still = distance(self.governor.position_m, take(history, at + _POSITION)) < _ASTRAY_M
        if enclosed and caught and still and feedback.playing_s > self.replaced_s:
            self.governor.position_m = feedback.reference_m
            self.correction_m = ZERO
            self.replaced_s = t_s
        if not feedback.settled or feedback.playing_s <= self.replaced_s > 0:
            return
        offered_m = take(history, at + _CORRECTION)
        for i in range(feedback.surface_count):
            surface = feedback.surfaces[i]
            if history[at + _TOUCHED] or surface.touching:  # That miss has gone into the surface's estimate already.
                miss_m = add(self.correction_m, across(sub(miss_m, self.correction_m), surface.normal))
                offered_m = across(offered_m, surface.normal)
        share = min(step_s / _TRUST_S, 0.01)
        self.agreement_m2 += (dot(offered_m, miss_m) - self.agreement_m2) * share
        self.offered_m2 += (dot(offered_m, offered_m) - self.offered_m2) * share
        self.correction_m = mix(self.correction_m, miss_m, min(step_s / _CORRECTION_S, 0.2))

    @kernel
    def _trust(self) -> float:
        """The least-squares gain from past corrections to the misses that came a round trip after them."""
        return clamp((self.agreement_m2 + _PRIOR_M2) / (self.offered_m2 + _PRIOR_M2), 0.0, 1.0)

    @kernel
    def _remember(self, t_s: float, touched: bool) -> None:
        tick = round(t_s * RATE_HZ)
        history = self.history
        at = tick % _HISTORY_TICKS * _SLOT
        history[at + _TICK] = tick
        history[at + _TOUCHED] = touched
        put(history, at + _POSITION, self.governor.position_m)
        put(history, at + _CORRECTION, self.correction_m)
