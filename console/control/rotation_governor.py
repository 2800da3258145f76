"""The reference governor's counterpart for the tool's orientation."""

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import Quat, Vec, add_scaled, capped, integrated, mul, rotation_rad
from console.robot.reach import Reach

_FASTEST_RAD_S = 1.5
_CLOSING_RAD_S = 15.0


class RotationGovernor(Record):
    orientation: Quat
    angular_rad_s: Vec

    @kernel
    def step(self, goal: Quat, goal_rad_s: Vec, reach: Reach) -> None:
        """Turn towards the goal at a limited rate, and stop short of the edges of reach."""
        wanted_rad_s = add_scaled(goal_rad_s, rotation_rad(self.orientation, goal), _CLOSING_RAD_S)
        self.angular_rad_s = reach.limit_rotation(capped(wanted_rad_s, _FASTEST_RAD_S))
        self.orientation = integrated(self.orientation, mul(self.angular_rad_s, TICK_S))
