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
RETRY_S = 0.01  # How long an answer may take before the request is repeated.
BOOT_S = 3.0  # Opening the port resets many boards.
_DRAIN_S = 0.05  # How long closing waits for the last message to go.
_DRAIN_POLL_S = 0.001
_HANDSHAKE_POLL_S = 0.002
_HANDSHAKE_BYTES = 4096  # Of a flood, only the newest are searched for the answer.
_QUOTED_BYTES = 40
Answer = TypeVar("Answer")


class SerialDriver(Device):
    """A subclass supplies `read`, `_connect`, `_command` and `_ready`, and calls this constructor last.

    Args:
        port: A port's name, or an open `Port`, such as a `LockstepPort` in a test.
        baud: None for `usual_baud`.
    """

    usual_baud = 115_200
    protocol = "this driver's protocol"  # Completes the error "no answer in …".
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
        self.sent_s = -inf  # When the last command went.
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
        # Arming, disarming and letting go never wait for their turn.
        urgent = armed != self._armed or (self._pushing and not pushing)
        if not (urgent or self._ready(t_s)):
            self.port.flush()
            return
        if self.port.write(self._command(force_n if pushing else ZERO, armed)):
            self._armed = armed
            self._pushing = pushing
        elif self.port.cut:  # Any part of it may have gone, so whatever undoes it must be sent at once.
            if armed != self._armed:
                self._armed = None
            self._pushing = self._pushing or pushing
        else:
            return
        self.sent_s = t_s
        self._sent(t_s)

    def close(self) -> None:
        with suppress(DeviceError):
            off = self._parting() + self._restoring
            if off and not self._deliver(off):
                self.port.discard_output()  # Old forces must not keep the zero from the device.
                self._deliver(self.padding + off)  # In one write, since the padded stump may be a force.
        self.port.close()

    def upsets(self) -> dict[str, tuple[bytes, float]]:
        """Bad input that must trip the watchdog, and for how many seconds to send it, by name."""
        return {}

    @abstractmethod
    def _connect(self) -> None:
        """Shake hands, and leave the motor off. This alone may wait.

        It sets what it learns, such as `serial_number` and `max_force_n`, and raises DeviceError with the cause.
        """

    @abstractmethod
    def _command(self, force_n: Vec, armed: bool) -> bytes:
        """The message that applies a force.

        Args:
            force_n: On the device's own axes. It is finite, and zero unless armed.
            armed: Whether the motor may be on.
        """

    @abstractmethod
    def _ready(self, t_s: float) -> bool:
        """Whether another force could go at this time without queueing behind the last."""

    def _sent(self, t_s: float) -> None:
        """Told each time that a command has gone."""

    def _parting(self) -> bytes:
        """The last message before closing. It must leave the motor off."""
        return self._command(ZERO, False)

    def _ask(
        self, request: bytes, answer: Callable[[bytes], Answer | None], every_s: float = 0.1, for_s: float = BOOT_S
    ) -> Answer:
        """For a handshake: repeats a request until it is answered, and returns the answer.

        Args:
            request: What to send. If it is empty, this only listens.
            answer: Given all the bytes since the last request, it returns what they mean, or None to wait for more.
            every_s: How long to wait before sending the request again.
            for_s: How long to try before raising DeviceError.
        """
        port = self.port
        heard = b""
        end_s = port.now_s() + for_s
        while port.now_s() < end_s:
            repeat_s = port.now_s() + every_s
            port.read()  # What came before the request cannot be its answer.
            if request:
                port.write(request)
            data = b""
            while port.now_s() < repeat_s:
                port.wait(_HANDSHAKE_POLL_S)
                new = port.read()
                if not new:
                    continue
                data = (data + new)[-_HANDSHAKE_BYTES:]
                found = answer(data)
                if found is not None:
                    return found
            heard = data or heard
        said = f"it sent {heard[-_QUOTED_BYTES:]!r}" if heard else "it sent nothing"
        raise DeviceError(f"{port.name}: no answer in {self.protocol} ({said}); check the firmware and baud")

    def _sample(self, t_s: float, position_m: Vec, buttons: int = 0, orientation: Quat | None = None) -> Sample:
        """A sample of a position that was measured at `t_s`, with its velocity worked out."""
        step_s = t_s - self._sampled_s
        self._sampled_s = t_s
        return Sample(position_m, self._velocity.step(step_s, position_m), buttons, orientation)

    def _screened(self, t_s: float, position_m: Vec, buttons: int = 0) -> Sample | None:
        """As `_sample`, for a protocol with no checksum. None if no hand could have reached the position."""
        tracking = self.jumps.is_tracking(t_s)
        if self.jumps.plausible(t_s, position_m):
            return self._sample(t_s, position_m, buttons)
        if tracking:
            self.traffic.fault("implausible", position_m[: self.axes])
        return None

    def _deliver(self, data: bytes) -> bool:
        """Waits briefly for the port to take all of `data`. Returns whether it did."""
        end_s = self.port.now_s() + _DRAIN_S
        begun = False
        while True:
            begun = begun or self.port.write(data)
            if begun and self.port.flush():
                return True
            if self.port.now_s() > end_s:
                return False
            self.port.read()  # The device may be waiting for room to answer.
            self.port.wait(_DRAIN_POLL_S)
