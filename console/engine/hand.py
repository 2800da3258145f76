"""From the device's motion to the commanded pose: clutch and scale."""

from console.compiled import Record, kernel
from console.vec import NO_TURN, ZERO, Quat, Vec, add_scaled, compose, inverse, mul, normalised, sub

NO_ORIENTATION: Quat = (0.0, 0.0, 0.0, 0.0)


class Hand(Record):
    """Adds up the device's steps while coupled, so that no change of clutch, scale or device causes a jump."""

    position_m: Vec
    velocity_m_s: Vec
    turn: Quat
    scale: float
    anchored: bool  # Clear it when the next sample will not follow from the last.
    counted: bool  # The newest sample's step moved the command.
    device_m: Vec
    device_m_s: Vec
    device_quat: Quat
    buttons: int

    def __init__(self, start_m: Vec) -> None:
        self.position_m, self.turn = start_m, NO_TURN

    @kernel
    def move(self, position_m: Vec, velocity_m_s: Vec, quat: Quat, coupled: bool) -> None:
        self.velocity_m_s, self.counted = ZERO, coupled and self.anchored
        if self.counted:
            self.position_m = add_scaled(self.position_m, sub(position_m, self.device_m), self.scale)
            self.velocity_m_s = mul(velocity_m_s, self.scale)
            if quat != NO_ORIENTATION and self.device_quat != NO_ORIENTATION:
                self.turn = normalised(compose(compose(quat, inverse(self.device_quat)), self.turn))
        self.device_m, self.device_m_s, self.device_quat, self.anchored = position_m, velocity_m_s, quat, True
