"""A device as its profile corrects it, on the slave's axes that were chosen for it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from drivers.base import ZERO, Device, Limits, Quat, Sample, Vec
from drivers.serial_driver import SerialDriver


class Axis(NamedTuple):
    """The calibration of one of a device's axes."""

    zero_m: float = 0.0  # As the driver reports it.
    scale: float = 1.0  # True travel for the driver's, with its sign.
    force_constant: float = 1.0  # True force for the force asked of the driver, with its sign.


class Calibrated(Device):
    """On each axis, position = scale × (reported − zero), and the force that is sent = force / force_constant.

    A profile bounds only one hand's force, so no torque and no second hand get through.
    """

    def __init__(
        self,
        device: Device,
        axes: Sequence[Axis],
        onto: Sequence[str] = "xyz",
        limits: Limits = Limits(),  # noqa: B008
        identity: Mapping[str, Any] = {},
    ) -> None:
        """`onto` names the slave's axis for each of the device's, such as "z" or "-y"."""
        self.device = device
        self.axes = device.axes
        self.identity = identity
        self.serial_number = device.serial_number
        self.moved_by_force = device.moved_by_force
        self.homing = device.homing
        self.max_force_n = device.max_force_n * min(abs(axis.force_constant) for axis in axes)
        self.limits = limits._replace(force_n=min(limits.force_n, self.max_force_n))
        self._places = ["xyz".index(name[-1]) for name in onto[: len(axes)]]
        signs = [-1.0 if name.startswith("-") else 1.0 for name in onto]
        self._scales = [sign * axis.scale for sign, axis in zip(signs, axes, strict=False)]
        # For each of the slave's axes: the device's, its zero and its scale. And the other way, for force.
        self._sensing = [(0, 0.0, 0.0)] * 3
        self._driving = [(0, 0.0)] * 3
        for i, (axis, place) in enumerate(zip(axes, self._places, strict=True)):
            self._sensing[place] = (i, axis.zero_m, self._scales[i])
            self._driving[i] = (place, signs[i] / axis.force_constant)
        self.uncorrected_m = ZERO
        if isinstance(device, SerialDriver):
            device.jumps.scale = min(map(abs, self._scales))

    @property
    def unplugged(self) -> bool:  # type: ignore[override]
        return self.device.unplugged

    def read(self, t_s: float) -> Sample | None:
        if (sample := self.device.read(t_s)) is None:
            return None
        (i, x0, sx), (j, y0, sy), (k, z0, sz) = self._sensing
        p = sample.position_m
        v = sample.velocity_m_s
        self.uncorrected_m = p
        position_m = ((p[i] - x0) * sx, (p[j] - y0) * sy, (p[k] - z0) * sz)
        velocity_m_s = (v[i] * sx, v[j] * sy, v[k] * sz)
        if sample.orientation is None:
            return Sample(position_m, velocity_m_s, sample.buttons, gripper_m=sample.gripper_m)
        orientation = self._rotated(sample.orientation)
        angular_rad_s = self._rotated((0.0, *sample.angular_rad_s))[1:]
        return Sample(position_m, velocity_m_s, sample.buttons, orientation, angular_rad_s, sample.gripper_m)

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        (i, gx), (j, gy), (k, gz) = self._driving
        self.device.write(t_s, (force_n[i] * gx, force_n[j] * gy, force_n[k] * gz), armed)

    def close(self) -> None:
        self.device.close()

    def _rotated(self, orientation: Quat) -> Quat:
        """The same rotation in the slave's axes. A mirror reverses its sense."""
        if len(self._places) < 3:
            return orientation
        sense = 1.0 if (self._places[1] - self._places[0]) % 3 == 1 else -1.0
        about = [0.0, 0.0, 0.0]
        for value, place, scale in zip(orientation[1:], self._places, self._scales, strict=True):
            about[place] = value if scale > 0 else -value
            sense = sense if scale > 0 else -sense
        return orientation[0], sense * about[0], sense * about[1], sense * about[2]
