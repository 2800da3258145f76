"""A device that speaks Farhand's own serial protocol. Tried only on the emulator and on simulated firmware."""

from collections import deque
from functools import partial
from math import hypot, inf, nan

from drivers import wire
from drivers.base import DeviceError, ForceCut, Quat, Sample, Vec, padded
from drivers.ports import printable
from drivers.serial_driver import FRESH_S, RETRY_S, SerialDriver
from drivers.traffic import DECODED

_MAX_UNANSWERED = 4  # More would only queue up and arrive stale.
_LONGEST_WATCHDOG_MS = 100
_QUATERNION_VALUES = 4


class SerialDevice(SerialDriver):
    usual_baud = 1_000_000
    protocol = "Farhand's protocol"

    def read(self, t_s: float) -> Sample | None:
        data = self.port.read()
        if not data:
            return None
        sample = None
        for state in self._decoder.feed(data):
            if self.traffic.watched:
                self.traffic.note(DECODED, state)
            if not isinstance(state, wire.State):
                continue
            values = state.values
            if len(values) != self._value_count:
                self.traffic.fault("damaged", state)
                continue
            asked_s, enabled = self._request(state.sequence)
            if state.watchdog_tripped and enabled and self._armed:
                raise ForceCut("the device's watchdog cut the force")
            if t_s - asked_s > FRESH_S:
                self.traffic.fault("stale", state)
                continue
            self._elapsed_us += (state.time_us - self._elapsed_us) % wire.CLOCK_PERIOD_US
            self.asked_s = asked_s
            self.device_s = self._elapsed_us / 1e6
            orientation = _unit(values[self.axes :]) if len(values) > self.axes else None
            sample = self._sample(self.device_s, padded(values[: self.axes]), state.buttons, orientation)
        return sample

    def upsets(self) -> dict[str, tuple[bytes, float]]:
        """NaN goes only once, since firmware that takes it may apply any force."""
        frame = wire.encode(wire.Force(0, True, (0.0,) * self.axes))
        garbage = frame[:-2] + bytes([frame[-2] ^ 0x10]) + b"\0 garbage \xff\0"
        not_a_number = wire.encode(wire.Force(0, True, (nan,) * self.axes))
        return {"garbage": (garbage, 2 * self.info.watchdog_ms / 1000), "nan": (not_a_number, 0.0)}

    def _connect(self) -> None:
        info = self._checked(self._ask(wire.encode(wire.Hello()), _info, every_s=0.05))
        self.info = info
        self.axes = info.axes
        self.max_force_n = info.max_force_n
        self.watchdog_ms = info.watchdog_ms
        self.serial_number = printable(info.serial_number)
        self._decoder = wire.Decoder(partial(self.traffic.fault, "damaged"))
        self._value_count = info.axes + _QUATERNION_VALUES if info.has_orientation else info.axes
        self._sequence = 1
        self._elapsed_us = 0
        self._unanswered: deque[tuple[int, float, bool]] = deque(maxlen=256)  # Sequence, send time, enable.

    def _command(self, force_n: Vec, armed: bool) -> bytes:
        return wire.force_frame(self._sequence, armed, force_n[: self.axes])

    def _ready(self, t_s: float) -> bool:
        return len(self._unanswered) < _MAX_UNANSWERED or t_s - self.sent_s >= RETRY_S

    def _sent(self, t_s: float) -> None:
        self._unanswered.append((self._sequence, t_s, bool(self._armed)))
        self._sequence = (self._sequence + 1) % wire.SEQUENCE_PERIOD

    def _checked(self, info: wire.Info) -> wire.Info:
        if info.version != wire.VERSION:
            problem = f"speaks protocol version {info.version}, not {wire.VERSION}"
        elif not 1 <= info.axes <= 3:
            problem = f"reports {info.axes} axes, not 1 to 3"
        elif not 0 < info.watchdog_ms <= _LONGEST_WATCHDOG_MS:
            problem = f"reports a watchdog of {info.watchdog_ms} ms, not 1 to {_LONGEST_WATCHDOG_MS}"
        elif not info.max_force_n >= 0:
            problem = f"reports a force limit of {info.max_force_n} N"
        else:
            return info
        raise DeviceError(f"{self.port.name}: the device {problem}")

    def _request(self, sequence: int) -> tuple[float, bool]:
        """When this request went out, and whether it enabled force. Earlier ones will not be answered now."""
        if self._unanswered and self._unanswered[0][0] == sequence:  # Nearly always, and quicker than the search.
            _, sent_s, enabled = self._unanswered.popleft()
            return sent_s, enabled
        for missed, (waiting, sent_s, enabled) in enumerate(self._unanswered):
            if waiting == sequence:
                self.traffic.fault("gaps", f"{missed} unanswered before {sequence}", missed)
                for _ in range(missed + 1):
                    self._unanswered.popleft()
                return sent_s, enabled
        return -inf, True


def _info(data: bytes) -> wire.Info | None:
    return next((message for message in wire.Decoder().feed(data) if isinstance(message, wire.Info)), None)


def _unit(values: tuple[float, ...]) -> Quat | None:
    """None also for all zeros, which is how a device says that its orientation is not ready."""
    size = hypot(*values)
    return (values[0] / size, values[1] / size, values[2] / size, values[3] / size) if size else None
