"""The interface of a master device."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Vec = tuple[float, float, float]
Quat = tuple[float, float, float, float]  # w, x, y, z

CLUTCH, GRIP, ENABLE = 1, 2, 4  # Bits of Sample.buttons.
ZERO: Vec = (0.0, 0.0, 0.0)


class DeviceError(Exception):
    """The device cannot be opened or used. The message says why."""


class ForceCut(DeviceError):
    """The device has switched its own motor off, as its watchdog does."""


def padded(values: Sequence[float]) -> Vec:
    """One to three axes as a vector."""
    count = len(values)
    return values[0], values[1] if count > 1 else 0.0, values[2] if count > 2 else 0.0


class Sample(NamedTuple):
    """One hand's pose, twist and grip, in the slave's base frame. Only the first two are needed."""

    position_m: Vec
    velocity_m_s: Vec
    buttons: int = 0
    orientation: Quat | None = None
    angular_rad_s: Vec = ZERO
    gripper_m: float | None = None  # The width between the fingers. None: the grip is only a button.
    second: "Sample | None" = None  # The other hand's, on a device that has two.


class Wrench(NamedTuple):
    force_n: Vec
    torque_nm: Vec


class Limits(NamedTuple):
    """The most that a device may be asked for. The defaults are for hardware that nobody has measured."""

    force_n: float = 2.0
    stiffness_n_m: float = 200.0
    force_rate_n_s: float = 200.0


VIRTUAL_LIMITS = Limits(force_n=40.0, stiffness_n_m=10_000.0, force_rate_n_s=10_000.0)


class Device(ABC):
    """Each tick calls `read`, then `write`. Neither may wait."""

    physical = True  # A real motor: it gets force only once a person arms it.
    moved_by_force = True  # False where force cannot act on the hand, so that it cannot be unstable.
    limits = Limits()
    axes = 3
    hands = 1  # With 2, each sample has a `second`.
    max_torque_nm = 0.0  # The most that it may be asked for. With 0, it gets none.
    max_force_n = float("inf")  # The most that it can give, if it knows. No profile can raise this.
    serial_number = ""  # Its profile is found by this, so it must be unique to the unit, or empty.
    unplugged = False
    before_opening = ""  # What a person must do first. The constructor's `parked` says that they have.
    homing: object = None  # A direct restart gives it to the constructor, so that they need not do it again.
    identity: Mapping[str, Any] = {}  # What a recording says of it.

    @abstractmethod
    def read(self, t_s: float) -> Sample | None:
        """The newest sample, or None if nothing fresh has come since the last call."""

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:  # noqa: B027
        """Apply a force to the hand. It is zero whenever `armed` is false."""

    def write_wrenches(self, t_s: float, wrenches: Sequence[Wrench], armed: bool) -> None:
        """Called in place of `write` on a device with two hands or with torque: a wrench for each arm in use."""
        self.write(t_s, wrenches[0].force_n, armed)

    def show(self, tool_m: Vec, scale: float) -> None:  # noqa: B027
        """Where the display has the tool, for a driver that stands in for a person."""

    def close(self) -> None:  # noqa: B027
        """Leave the device with zero force."""
