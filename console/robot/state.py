"""All that passes between the robot and its controller."""

from typing import Annotated

from console.core.compiled import Record
from console.core.vec import Quat, Vec
from console.protocol.signals import MOST_JOINTS
from console.protocol.telemetry import TaskState

Joints = Annotated[list[float], MOST_JOINTS]


class Wiring(Record):
    joints_rad: Joints
    joints_rad_s: Joints
    sensed_n: Vec
    deflection_m: Vec  # Of the breakaway mount, which senses it.
    task_state: TaskState
    torque_nm: Joints
    braked: bool
    paused: bool  # The task's clock stands still.
    limit_n: float  # The force limit that the mount is set for.
    grip: bool
    turn: Quat  # From its start, for what hangs in a gimbal on the tool.
