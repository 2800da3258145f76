"""All that passes between the robot and its controller."""

from typing import Annotated

from console.compiled import Record
from console.signals import MOST_JOINTS
from console.vec import Vec

Joints = Annotated[list[float], MOST_JOINTS]


class Wiring(Record):
    joints_rad: Joints
    joints_rad_s: Joints
    sensed_n: Vec
    torque_nm: Joints
