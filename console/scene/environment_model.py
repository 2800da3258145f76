"""The master site's models of a wire and of a pegboard, which give the tangents nearest to a place."""

from math import hypot, inf

from console.core.compiled import Record, kernel
from console.core.vec import (
    NO_TURN,
    ZERO,
    Quat,
    Vec,
    across,
    add,
    add_scaled,
    distance,
    dot,
    length,
    mul,
    rotated,
    sub,
    take,
    unit,
)
from console.protocol.packets import Surface, Surfaces
from console.scene.belief import SceneBelief
from console.scene.path import Path

_NARROWEST_M = 0.0005
_NEAR_M = 0.001
_AGREES_M = 0.0015  # Model and touch may differ by this, as a ring leans or its flat sides turn.
_SOFTEST_SOLID_N_M = 3000.0
_SAME_WAY = 0.7  # The cosine between a force and the normal that gave it, at least.
_REGISTER_SHARE = 0.05  # Of a misfit, with each packet.


class Bore(Record):
    """The tool that carries a ring on a wire is shut in a bent pipe, as wide as the clearance."""

    course: Path  # Of the tool, when the ring is centred.
    axis: Vec  # The ring's, at the start.
    ring_m: float  # From its centre to the middle of its rim.
    solid_m: float  # The radii of the rim and the wire, together.

    @kernel
    def meet(self, position_m: Vec, turn: Quat, surfaces: Surfaces) -> None:
        """Sets the first two: the pipe's wall where it is nearest, and the stop at the nearer end."""
        share, _ = self.course.nearest(position_m)
        centre_m = self.course.at(share)
        tangent = self.course.tangent(share)
        offset_m = across(sub(position_m, centre_m), tangent)
        # A ring that leans narrows the pipe to an ellipse.
        axis = tangent if turn == NO_TURN else rotated(turn, self.axis)
        lean = across(axis, tangent)
        lean = mul(lean, 1 / max(length(lean), 1e-9))
        wide_m = self.ring_m - self.solid_m
        narrow_m = max(self.ring_m * abs(dot(axis, tangent)) - self.solid_m, _NARROWEST_M)
        leaning_m = dot(offset_m, lean)
        square_m = across(offset_m, lean)
        outward = hypot(leaning_m / narrow_m, length(square_m) / wide_m)
        wall = surfaces[0]
        stop = surfaces[1]
        wall.known = outward > 1e-6
        stop.known = True
        surfaces[2].known = False
        if wall.known:
            wall.point_m = add_scaled(centre_m, offset_m, 1 / outward)
            wall.normal = unit(add_scaled(mul(square_m, -1 / wide_m**2), lean, -leaning_m / narrow_m**2))
        end = 1.0 * (share > 0.5)
        stop.normal = mul(self.course.tangent(end), 1 - 2 * end)
        stop.point_m = add_scaled(self.course.at(end), stop.normal, self.solid_m)


class Pegboard(Record):
    """It is asked about the twin's place, not the hand's.

    The twin cannot pass through a peg, so however far the hand sinks into one, it is pushed back the way it came.
    """

    tops: Path  # The centres of the pegs' round ends.
    board: Surface
    peg_m: float  # Radii.
    tip_m: float
    rim_m: float
    ring_m: float
    rings: int

    @kernel
    def near_loose_ring(self, belief: SceneBelief) -> bool:
        """Whether the tool, or the ring that it holds, could be touching another ring."""
        held = int(belief.task_state.held) - 1
        outer_m = self.ring_m + self.rim_m + _AGREES_M
        for ring in range(self.rings):
            ring_m = take(belief.task_state.block_m, 3 * ring)
            by_tip = distance(ring_m, belief.feedback.position_m) < outer_m + self.tip_m
            by_held = held >= 0 and distance(ring_m, take(belief.task_state.block_m, 3 * held)) < 2 * outer_m
            if ring != held and (by_tip or by_held):
                return True
        return False

    @kernel
    def meet(self, position_m: Vec, holding: bool, to_ring_m: Vec, surfaces: Surfaces) -> None:
        """Sets the board, the peg nearest to the tool's tip, and the peg nearest to the ring that it holds."""
        up = self.board.normal
        lowest_m = self.tip_m
        self._nearest(position_m, position_m, 0.0, self.tip_m, surfaces[1])
        surfaces[2].known = False
        surfaces[2].normal = ZERO
        if holding:
            self._nearest(position_m, add(position_m, to_ring_m), self.ring_m, self.rim_m, surfaces[2])
            lowest_m = max(lowest_m, self.rim_m - dot(to_ring_m, up))
        board = surfaces[0]
        board.point_m = add_scaled(self.board.point_m, up, lowest_m)
        board.normal = up
        board.known = True

    @kernel
    def _nearest(self, position_m: Vec, centre_m: Vec, ring_m: float, tube_m: float, surface: Surface) -> None:
        """A ball is a ring with no hole."""
        up = self.board.normal
        least_m = inf
        for peg in range(self.tops.steps + 1):
            offset_m = sub(centre_m, self.tops.point_m(peg))
            level_m = across(offset_m, up)
            apart_m = add_scaled(mul(level_m, 1 - ring_m / length(level_m)), up, max(dot(offset_m, up), 0.0))
            if 0 < length(apart_m) < least_m:
                least_m = length(apart_m)
                surface.normal = unit(apart_m)
        gap_m = least_m - tube_m - self.peg_m
        surface.known = gap_m < _NEAR_M  # From further off, its tangent would stand in the way of passing by.
        surface.point_m = add_scaled(position_m, surface.normal, -min(gap_m, 1.0))


class EnvironmentModel(Record):
    """At most one of the two has any points. Touch moves it to where the real one is."""

    bore: Bore
    pegboard: Pegboard
    shift_m: Vec  # From where it was modelled.
    confirmed: bool  # The slave has met it where it is now believed to be.
    at_slave: Surfaces
    pad_n_m: float  # A pad's stiffness before it is pressed.
    clear_s: float  # When the hand was last clear of it.

    @kernel
    def solid(self) -> bool:
        return self.bore.course.steps > 0 or self.pegboard.tops.steps > 0

    @kernel
    def step(self, belief: SceneBelief) -> None:
        """Sets the surfaces for the hand and for the twin."""
        feedback = belief.feedback
        for_hand = belief.surfaces
        for_twin = belief.twin_surfaces
        belief.enclosed = self.solid()
        if belief.fresh:
            self._register(belief)
        if self.bore.course.steps:  # A hand that outruns the robot but keeps to the wire must feel nothing.
            self._tangents(belief.twin_m, belief.turn, belief.grip, belief, for_twin)
            self._tangents(belief.hand_m, belief.turn, belief.grip, belief, for_hand)
            return
        if self.solid():
            self._tangents(belief.twin_m, belief.turn, belief.grip, belief, for_hand)
        else:
            for i in range(feedback.surface_count):
                for_hand[i] = feedback.surfaces[i]
        if for_hand[0].placed:
            if for_hand[0].height_m(belief.hand_m) > 0:
                self.clear_s = belief.t_s
            if feedback.playing_s <= self.clear_s:  # That is news of an earlier press, somewhere else.
                for_hand[0].stiffness_n_m = self.pad_n_m
        for i in range(feedback.surface_count):
            for_twin[i] = for_hand[i]

    @kernel
    def _tangents(self, position_m: Vec, turn: Quat, grip: bool, belief: SceneBelief, surfaces: Surfaces) -> None:
        modelled_m = sub(position_m, self.shift_m)
        if self.bore.course.steps:
            self.bore.meet(modelled_m, turn, surfaces)
        else:
            held = int(belief.task_state.held)
            to_ring_m = sub(take(belief.task_state.block_m, 3 * max(held - 1, 0)), belief.feedback.position_m)
            self.pegboard.meet(modelled_m, held > 0 and grip, to_ring_m, surfaces)
        for surface in surfaces:
            surface.point_m = add(surface.point_m, self.shift_m)
            surface.confirmed = self.confirmed

    @kernel
    def _register(self, belief: SceneBelief) -> None:
        """Move the model out of where the tool is free, and up to where it is blocked."""
        if not self.solid():
            return
        feedback = belief.feedback
        tool_m = feedback.position_m
        self._tangents(tool_m, feedback.turn, True, belief, self.at_slave)
        force_n = length(feedback.estimated_n)
        direction = mul(feedback.estimated_n, 1 / max(force_n, 1e-9))
        gap_m, normal = inf, direction  # Of the nearest solid that could be giving that force.
        touching = False  # By the model.
        for surface in self.at_slave:
            height_m = surface.height_m(tool_m)
            sunk_m = -height_m - force_n / _SOFTEST_SOLID_N_M
            if surface.known and sunk_m > _AGREES_M:
                self.shift_m = add_scaled(self.shift_m, surface.normal, -_REGISTER_SHARE * sunk_m)
                self.confirmed = self.bore.course.steps > 0
                return
            touching |= surface.known and height_m < _AGREES_M
            if dot(surface.normal, direction) > _SAME_WAY and height_m < gap_m:
                gap_m = height_m
                normal = surface.normal
        if force_n == 0 or self.pegboard.near_loose_ring(belief):
            return
        if gap_m < _AGREES_M:
            self.confirmed = True
        elif gap_m < inf:
            self.shift_m = add_scaled(self.shift_m, normal, _REGISTER_SHARE * gap_m)
        elif self.bore.course.steps and not touching:  # The tool is past the pipe's modelled centre.
            self.shift_m = add_scaled(self.shift_m, direction, _REGISTER_SHARE * _AGREES_M)
