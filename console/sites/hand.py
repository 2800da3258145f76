"""From the device's motion to the commanded pose: clutch and scale."""

from console.core.compiled import Record, kernel
from console.core.vec import NO_ROTATION, ZERO, Quat, Vec, add, compose, inverse, mul, normalised, sub

NO_ORIENTATION: Quat = (0.0, 0.0, 0.0, 0.0)


class Hand(Record):
    """Adds up the device's steps while coupled, so that no change of clutch, scale or device causes a jump."""

    position_m: Vec
    velocity_m_s: Vec
    rotation: Quat
    angular_rad_s: Vec
    scale: float
    free: Vec  # 1 for each axis that counts.
    anchored: bool  # Clear it when the next sample will not follow from the last.
    counted: bool  # The newest sample's step moved the command.
    device_m: Vec
    device_m_s: Vec
    device_quat: Quat
    buttons: int

    def __init__(self, start_m: Vec, free: Vec) -> None:
        self.position_m = start_m
        self.rotation = NO_ROTATION
        self.free = free

    @kernel
    def move(self, position_m: Vec, velocity_m_s: Vec, quat: Quat, angular_rad_s: Vec, coupled: bool) -> None:
        self.velocity_m_s = self.angular_rad_s = ZERO
        self.counted = coupled and self.anchored
        if self.counted:
            self.position_m = add(self.position_m, self._geared(sub(position_m, self.device_m)))
            self.velocity_m_s = self._geared(velocity_m_s)
            if quat != NO_ORIENTATION and self.device_quat != NO_ORIENTATION:
                self.rotation = normalised(compose(compose(quat, inverse(self.device_quat)), self.rotation))
                self.angular_rad_s = angular_rad_s
        self.device_m = position_m
        self.device_m_s = velocity_m_s
        self.device_quat = quat
        self.anchored = True

    @kernel
    def _geared(self, a: Vec) -> Vec:
        return mul((a[0] * self.free[0], a[1] * self.free[1], a[2] * self.free[2]), self.scale)
