"""The master site's prediction of the slave, for the ghost."""

import numpy as np

from console.compiled import Doubles, Record, doubles, kernel
from console.control.follower import Follower
from console.control.supervisor import Executor
from console.packets import Command, Feedback, Goal, Surfaces
from console.tick import RATE_HZ
from console.vec import ZERO, Vec, across, add, add_scaled, distance, length, mix, sub

_CORRECTION_S = 0.15
_SPREAD_S = 0.5
_ASTRAY_M = 0.007
_HISTORY_TICKS = 130 * RATE_HZ  # Longer than the longest round trip.
_SLOT = 5  # The tick's number, the position, and whether it touched.


class Twin(Record):
    """Runs the slave's own limits on each command as it is sent, against the surfaces as the master believes them.

    Feedback says which moment the slave is playing. Where the slave was then, less where the twin
    was, is what the nominal model lacks, and corrects the prediction.
    """

    follower: Follower
    surfaces: Surfaces
    executor: Executor
    goal: Goal
    position_m: Vec
    force_n: Vec
    variance_m2: float  # Of recent misses.
    correction_m: Vec
    corrected_s: float
    enclosed: bool  # Among modelled solids, it can end up on the wrong side of one.
    replaced_s: float
    history: Doubles

    def __init__(self, follower: Follower) -> None:
        self.follower, self.history = follower, doubles(np.full(_HISTORY_TICKS * _SLOT, -1.0))

    @kernel
    def step(self, t_s: float, command: Command) -> None:
        position_m, correction_m, touched = self.follower.position_m, self.correction_m, False
        self.force_n = ZERO
        for i in range(self.follower.contact_count):
            surface = self.surfaces[i]
            height_m, force_n = surface.height_m(position_m), 0.0
            if surface.known and height_m < 0:
                force_n, touched = -height_m * surface.stiffness_n_m, True
                self.force_n = add_scaled(self.force_n, surface.normal, force_n)
                correction_m = across(correction_m, surface.normal)  # The surface decides the depth.
            self.follower.meet(i, surface, height_m, force_n)
        self.position_m = add(position_m, correction_m)
        tick = round(t_s * RATE_HZ)
        history, at = self.history, tick % _HISTORY_TICKS * _SLOT
        history[at], history[at + 4] = tick, touched
        history[at + 1], history[at + 2], history[at + 3] = position_m
        self.goal = command.goal
        contact_n, normals = self.follower.touching()
        self.executor.steer(command, position_m, contact_n, normals, self.goal)
        self.follower.step(self.goal)

    @kernel
    def correct(self, t_s: float, feedback: Feedback) -> None:
        tick = round(max(feedback.playing_s, 0.0) * RATE_HZ)
        history, at = self.history, tick % _HISTORY_TICKS * _SLOT
        if feedback.echo_sequence == 0 or history[at] != tick:
            return
        step_s, self.corrected_s = t_s - self.corrected_s, t_s
        miss_m = sub(feedback.position_m, (history[at + 1], history[at + 2], history[at + 3]))
        surprise_m2 = distance(miss_m, self.correction_m) ** 2
        self.variance_m2 += (surprise_m2 - self.variance_m2) * min(step_s / _SPREAD_S, 1.0)
        caught = feedback.at_rest and length(feedback.estimated_n) > 0 and length(miss_m) > _ASTRAY_M
        if self.enclosed and caught and feedback.playing_s > self.replaced_s:
            self.follower.position_m, self.correction_m, self.replaced_s = feedback.reference_m, ZERO, t_s
        if not feedback.settled or feedback.playing_s <= self.replaced_s > 0:
            return
        for i in range(feedback.surface_count):
            surface = feedback.surfaces[i]
            if history[at + 4] or surface.touching:  # That miss has gone into the surface's estimate already.
                miss_m = add(self.correction_m, across(sub(miss_m, self.correction_m), surface.normal))
        self.correction_m = mix(self.correction_m, miss_m, min(step_s / _CORRECTION_S, 0.2))
