"""The master's model of a ring on a wire: the tool is shut in a bent pipe, as wide as the clearance."""

from math import hypot

from console.core.compiled import Record, kernel
from console.core.vec import NO_ROTATION, Quat, Vec, across, add_scaled, dot, length, mul, rotated, sub, unit
from console.protocol.packets import Surface, Surfaces
from console.scene.belief import SceneBelief
from console.scene.path import Path
from console.scene.registration import Registration

_NARROWEST_M = 0.0005
_CENTRED = 1e-6  # Of the way to the wall. Any nearer the centre, no side of the pipe is the nearest.
_TINY = 1e-9


class WireModel(Record):
    course: Path  # Of the tool, when the ring is centred.
    ring_axis: Vec  # At the start.
    ring_radius_m: float  # To the middle of the rim.
    thickness_m: float  # The radii of the rim and the wire, together.
    registration: Registration

    @kernel
    def step(self, belief: SceneBelief) -> None:
        belief.enclosed = True
        if belief.fresh:
            feedback = belief.feedback
            self._tangents(feedback.position_m, feedback.rotation, self.registration.at_slave)
            self.registration.update(feedback, False)
        # Each has its own, since a hand that outruns the robot but keeps to the wire must feel nothing.
        self._tangents(belief.twin_m, belief.rotation, belief.twin_surfaces)
        self._tangents(belief.hand_m, belief.rotation, belief.surfaces)

    @kernel
    def _tangents(self, tool_m: Vec, rotation: Quat, surfaces: Surfaces) -> None:
        """Sets the pipe's wall where it is nearest, and the stop at the nearer end."""
        position_m = self.registration.to_model(tool_m)
        share, _ = self.course.nearest(position_m)
        self._wall(position_m, share, rotation, surfaces[0])
        self._stop(share, surfaces[1])
        surfaces[2].known = False
        self.registration.place(surfaces)

    @kernel
    def _wall(self, position_m: Vec, share: float, rotation: Quat, wall: Surface) -> None:
        """A ring that leans narrows the pipe to an ellipse."""
        centre_m = self.course.at(share)
        tangent = self.course.tangent(share)
        offset_m = across(sub(position_m, centre_m), tangent)
        axis = tangent if rotation == NO_ROTATION else rotated(rotation, self.ring_axis)
        narrow_way = across(axis, tangent)
        narrow_way = mul(narrow_way, 1 / max(length(narrow_way), _TINY))
        wide_m = self.ring_radius_m - self.thickness_m
        narrow_m = max(self.ring_radius_m * abs(dot(axis, tangent)) - self.thickness_m, _NARROWEST_M)
        off_narrow_m = dot(offset_m, narrow_way)
        off_wide_m = across(offset_m, narrow_way)
        outward = hypot(off_narrow_m / narrow_m, length(off_wide_m) / wide_m)  # 1 at the wall.
        wall.known = outward > _CENTRED
        if wall.known:
            wall.point_m = add_scaled(centre_m, offset_m, 1 / outward)
            wall.normal = unit(add_scaled(mul(off_wide_m, -1 / wide_m**2), narrow_way, -off_narrow_m / narrow_m**2))

    @kernel
    def _stop(self, share: float, stop: Surface) -> None:
        end = 1.0 if share > 0.5 else 0.0
        stop.known = True
        stop.normal = mul(self.course.tangent(end), 1 - 2 * end)
        stop.point_m = add_scaled(self.course.at(end), stop.normal, self.thickness_m)
