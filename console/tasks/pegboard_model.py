"""The master's model of the pegboard, for the tool's tip and for the ring that it holds."""

from math import inf

from console.core.compiled import Record, kernel
from console.core.vec import ZERO, Vec, across, add, add_scaled, distance, dot, length, mul, sub, take, unit
from console.protocol.packets import Surface, Surfaces
from console.scene.belief import SceneBelief
from console.scene.path import Path
from console.scene.registration import AGREEMENT_M, Registration
from console.scene.solids import TIP_M

_NEAR_M = 0.001  # From further off, a peg's tangent would stand in the way of passing by.
_FURTHEST_M = 1.0


class PegboardModel(Record):
    """The hand gets the surfaces nearest to the twin.

    The twin cannot pass through a peg, so however far the hand sinks into one, it is pushed back the way it came.
    """

    peg_tops: Path  # The centres of their round ends.
    board_m: Vec  # Any point on it.
    up: Vec
    peg_radius_m: float
    rim_radius_m: float
    ring_radius_m: float  # To the middle of the rim.
    rings: int
    registration: Registration

    @kernel
    def step(self, belief: SceneBelief) -> None:
        feedback = belief.feedback
        belief.enclosed = True
        if belief.fresh:
            self._tangents(feedback.position_m, True, belief, self.registration.at_slave)
            self.registration.update(feedback, self._near_loose_ring(belief))
        self._tangents(belief.twin_m, belief.grip, belief, belief.surfaces)
        for i in range(feedback.surface_count):
            belief.twin_surfaces[i] = belief.surfaces[i]

    @kernel
    def _near_loose_ring(self, belief: SceneBelief) -> bool:
        """Whether the tool, or the ring that it holds, could be touching another ring."""
        rings_m = belief.task_state.block_m
        held = int(belief.task_state.held) - 1
        outer_m = self.ring_radius_m + self.rim_radius_m + AGREEMENT_M
        for ring in range(self.rings):
            ring_m = take(rings_m, 3 * ring)
            by_tip = distance(ring_m, belief.feedback.position_m) < outer_m + TIP_M
            by_held = held >= 0 and distance(ring_m, take(rings_m, 3 * held)) < 2 * outer_m
            if ring != held and (by_tip or by_held):
                return True
        return False

    @kernel
    def _tangents(self, tool_m: Vec, grip: bool, belief: SceneBelief, surfaces: Surfaces) -> None:
        """Sets the board, the peg nearest to the tool's tip, and the peg nearest to the ring that it holds."""
        position_m = self.registration.to_model(tool_m)
        board = surfaces[0]
        for_tip = surfaces[1]
        for_ring = surfaces[2]
        self._nearest_peg(position_m, position_m, 0.0, TIP_M, for_tip)
        for_ring.known = False
        for_ring.normal = ZERO
        lowest_m = TIP_M  # That the tool point can be above the board.
        held = int(belief.task_state.held) - 1
        if held >= 0 and grip:
            to_ring_m = sub(take(belief.task_state.block_m, 3 * held), belief.feedback.position_m)
            self._nearest_peg(position_m, add(position_m, to_ring_m), self.ring_radius_m, self.rim_radius_m, for_ring)
            lowest_m = max(lowest_m, self.rim_radius_m - dot(to_ring_m, self.up))
        board.point_m = add_scaled(self.board_m, self.up, lowest_m)
        board.normal = self.up
        board.known = True
        self.registration.place(surfaces)

    @kernel
    def _nearest_peg(self, tool_m: Vec, centre_m: Vec, radius_m: float, tube_m: float, surface: Surface) -> None:
        """For a level ring that the tool carries, made of a tube of radius `tube_m`. A ball is a ring of no radius."""
        least_m = inf
        for peg in range(self.peg_tops.steps + 1):
            offset_m = sub(centre_m, self.peg_tops.point_m(peg))
            level_m = across(offset_m, self.up)
            above_m = max(dot(offset_m, self.up), 0.0)
            apart_m = add_scaled(mul(level_m, 1 - radius_m / length(level_m)), self.up, above_m)
            if 0 < length(apart_m) < least_m:
                least_m = length(apart_m)
                surface.normal = unit(apart_m)
        gap_m = least_m - tube_m - self.peg_radius_m
        surface.known = gap_m < _NEAR_M
        surface.point_m = add_scaled(tool_m, surface.normal, -min(gap_m, _FURTHEST_M))
