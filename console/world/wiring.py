"""All that passes between the robot and its controller."""

from typing import Annotated

from console.compiled import Record
from console.signals import MOST_JOINTS
from console.telemetry import Sight
from console.vec import Quat, Vec

Joints = Annotated[list[float], MOST_JOINTS]


class Wiring(Record):
    joints_rad: Joints
    joints_rad_s: Joints
    sensed_n: Vec
    deflection_m: Vec  # Of the breakaway mount, which senses it.
    sight: Sight
    torque_nm: Joints
    braked: bool
    limit_n: float  # The force limit that the mount is set for.
    grip: bool
    turn: Quat  # From its start, for what hangs in a gimbal on the tool.
