"""What all drivers on a serial port share: opening it, never queueing up forces, and leaving with none."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from math import hypot, inf
from typing import TypeVar

from drivers.base import ZERO, Device, DeviceError, Limits, Quat, Sample, Vec
from drivers.port import Port, SerialPort
from drivers.tracking import JumpFilter, VelocityFilter

FRESH_S = 0.04  # Anything older is a backlog, not a sample.
RETRY_S = 0.01
BOOT_S = 3.0  # Opening the port resets many boards.
_DRAIN_S = 0.05
Answer = TypeVar("Answer")


class SerialDriver(Device):
    usual_baud = 115_200
    protocol = "this driver's protocol"
    watchdog_ms: float | None = None  # None: the device keeps its last force if the computer dies.
    firmware = ""
    padding = b""  # Ends a message that was cut at any byte, and does no harm after a whole one.

    def __init__(self, port: Port | str, baud: int | None = None) -> None:
        self.port = SerialPort(port, baud or self.usual_baud) if isinstance(port, str) else port
        self.traffic = self.port.traffic
        self.jumps = JumpFilter()
        self.asked_s: float | None = None  # When the newest sample was asked for, if it was.
        self.device_s: float | None = None  # Its time by the device's clock, if there is one.
        self._velocity = VelocityFilter()
        self._sampled_s = -inf
        self.sent_s = -inf
        self._armed: bool | None = False  # None: a change may or may not have reached the device.
        self._pushing = False
        self._restoring = b""  # Gives the device back the settings that the handshake changed.
        self.port.padding = self.padding
        try:
            self._connect()
        except BaseException:
            with suppress(DeviceError):
                if self._restoring:
                    self._deliver(self._restoring)
            self.port.close()
            raise
        self.serial_number = self.serial_number or self.port.usb_serial_number
        self.limits = Limits(force_n=min(Limits().force_n, self.max_force_n))

    @property
    def unplugged(self) -> bool:  # type: ignore[override]
        return self.port.unplugged

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        size_n = hypot(*force_n)
        pushing = armed and 0 < size_n < inf
        urgent = armed != self._armed or (self._pushing and not pushing)
        if not (urgent or self._ready(t_s)):
            self.port.flush()
            return
        if self.port.write(self._command(force_n if pushing else ZERO, armed)):
            self._armed = armed
            self._pushing = pushing
        elif self.port.cut:  # Any part of it may have gone, so whatever undoes it must be sent at once.
            self._armed = armed if armed == self._armed else None
            self._pushing |= pushing
        else:
            return
        self.sent_s = t_s
        self._sent(t_s)

    def close(self) -> None:
        with suppress(DeviceError):
            if (off := self._parting() + self._restoring) and not self._deliver(off):
                self.port.discard_output()  # Old forces must not keep the zero from the device.
                self._deliver(self.padding + off)  # In one write, since the padded stump may be a force.
        self.port.close()

    def upsets(self) -> dict[str, tuple[bytes, float]]:
        """Bad input that must trip the watchdog, and for how many seconds to send it, by name."""
        return {}

    @abstractmethod
    def _connect(self) -> None:
        """Shake hands, and leave the motor off. This alone may wait."""

    @abstractmethod
    def _command(self, force_n: Vec, armed: bool) -> bytes:
        """The message for this force. It is finite, and zero unless armed."""

    @abstractmethod
    def _ready(self, t_s: float) -> bool:
        """Whether another force could go now without queueing behind the last."""

    def _sent(self, t_s: float) -> None:
        """A command has gone."""

    def _parting(self) -> bytes:
        return self._command(ZERO, False)

    def _ask(
        self, request: bytes, answer: Callable[[bytes], Answer | None], every_s: float = 0.1, for_s: float = BOOT_S
    ) -> Answer:
        """For a handshake: repeats a request until `answer` makes something of the bytes that follow it."""
        port = self.port
        heard = b""
        end_s = port.now_s() + for_s
        while (sent_s := port.now_s()) < end_s:
            port.read()
            if request:
                port.write(request)
            data = b""
            while port.now_s() < sent_s + every_s:
                port.wait(0.002)
                data = (data + (new := port.read()))[-4096:]
                if new and (found := answer(data)) is not None:
                    return found
            heard = data or heard
        said = f"it sent {heard[-40:]!r}" if heard else "it sent nothing"
        raise DeviceError(f"{port.name}: no answer in {self.protocol} ({said}); check the firmware and baud")

    def _sample(self, t_s: float, position_m: Vec, buttons: int = 0, orientation: Quat | None = None) -> Sample:
        step_s = t_s - self._sampled_s
        self._sampled_s = t_s
        return Sample(position_m, self._velocity.step(step_s, position_m), buttons, orientation)

    def _screened(self, t_s: float, position_m: Vec, buttons: int = 0) -> Sample | None:
        """A sample from a protocol with no checksum."""
        known = self.jumps.knows_the_place(t_s)
        if self.jumps.plausible(t_s, position_m):
            return self._sample(t_s, position_m, buttons)
        if known:
            self.traffic.fault("implausible", position_m[: self.axes])
        return None

    def _deliver(self, data: bytes) -> bool:
        end_s = self.port.now_s() + _DRAIN_S
        begun = False
        while not ((begun := begun or self.port.write(data)) and self.port.flush()):
            if self.port.now_s() > end_s:
                return False
            self.port.read()  # The device may be waiting for room to answer.
            self.port.wait(0.001)
        return True
