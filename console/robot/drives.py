"""All that passes between the simulated arm and its own controller."""

from console.core.compiled import Record
from console.protocol.packets import Joints


class Drives(Record):
    joints_rad: Joints  # As the encoders give them.
    joints_rad_s: Joints
    torque_nm: Joints
    braked: bool
