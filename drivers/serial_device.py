"""A device that speaks Farhand's own serial protocol. Tried only against the emulator."""

import time
from collections import deque
from contextlib import suppress
from math import hypot, inf

from drivers import wire
from drivers.base import Device, DeviceError, Limits, Quat, Sample, Vec
from drivers.port import Port

_BOOT_S = 3.0  # Opening the port resets many boards.
_MAX_UNANSWERED = 4  # More would only queue up and arrive stale.
_RETRY_S = 0.01
_FRESH_S = 0.04  # An answer to an older request is a backlog, not a sample.
_LONGEST_WATCHDOG_MS = 100
_VELOCITY_FILTER_S = 0.004
_ZERO = (0.0, 0.0, 0.0)


class SerialDevice(Device):
    def __init__(self, port: str, baud: int = 1_000_000) -> None:
        self._port = Port(port, baud)
        self._decoder = wire.Decoder()
        try:
            self.info = self._shake_hands()
        except DeviceError:
            self._port.close()
            raise
        # A device's word can lower the limit, never raise it.
        self.limits = Limits(force_n=min(Limits().force_n, self.info.max_force_n))
        self._value_count = self.info.axes + 4 * self.info.has_orientation
        self._sequence = 0
        self._unanswered: deque[tuple[int, float]] = deque(maxlen=256)  # Sequence and send time.
        self._sent_s = -inf
        self._enabled = False
        self._time_us = 0
        self._last: Sample | None = None

    def read(self, t_s: float) -> Sample | None:
        sample = None
        for state in self._decoder.feed(self._port.read()):
            if isinstance(state, wire.State) and len(state.values) == self._value_count:
                age_s = t_s - self._sent_at_s(state.sequence)
                if state.watchdog_tripped and self._enabled:
                    raise DeviceError("the device's watchdog cut the force")
                if age_s <= _FRESH_S:
                    sample = self._sample(state)
        return sample

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        backed_up = len(self._unanswered) >= _MAX_UNANSWERED and t_s - self._sent_s < _RETRY_S
        if backed_up and armed == self._enabled:
            return
        self._sequence = (self._sequence + 1) & 0xFFFF
        self._unanswered.append((self._sequence, t_s))
        self._sent_s, self._enabled = t_s, armed
        self._port.write(wire.encode(wire.Force(self._sequence, armed, force_n[: self.info.axes])))

    def close(self) -> None:
        off = wire.encode(wire.Force((self._sequence + 1) & 0xFFFF, False, _ZERO[: self.info.axes]))
        with suppress(DeviceError):
            for _ in range(50):  # A full buffer gets a moment to drain.
                if self._port.write(off):
                    break
                time.sleep(0.001)
        self._port.close()

    def _shake_hands(self) -> wire.Info:
        deadline_s = time.monotonic() + _BOOT_S
        while time.monotonic() < deadline_s:
            self._port.write(wire.encode(wire.Hello()))
            time.sleep(0.05)
            for message in self._decoder.feed(self._port.read()):
                if isinstance(message, wire.Info):
                    return self._checked(message)
        raise DeviceError(f"{self._port.name}: no answer in Farhand's protocol; check the firmware and baud")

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
        raise DeviceError(f"{self._port.name}: the device {problem}")

    def _sent_at_s(self, sequence: int) -> float:
        """When this request went out. Earlier ones will not be answered now."""
        if any(waiting == sequence for waiting, _ in self._unanswered):
            while (oldest := self._unanswered.popleft())[0] != sequence:
                pass
            return oldest[1]
        return -inf

    def _sample(self, state: wire.State) -> Sample:
        axes = self.info.axes
        x, y, z = (*state.values[:axes], 0.0, 0.0)[:3]
        velocity = _ZERO
        step_s = ((state.time_us - self._time_us) & 0xFFFFFFFF) / 1e6
        # Starting afresh after a non-finite value keeps it out of the filter.
        if self._last is not None and hypot(*self._last.position_m, *self._last.velocity_m_s) < inf:
            (px, py, pz), (vx, vy, vz) = self._last[:2]
            keep_s, span_s = _VELOCITY_FILTER_S, _VELOCITY_FILTER_S + step_s
            velocity = (
                (keep_s * vx + x - px) / span_s,
                (keep_s * vy + y - py) / span_s,
                (keep_s * vz + z - pz) / span_s,
            )
        self._time_us = state.time_us
        self._last = Sample((x, y, z), velocity, state.buttons, _unit(state.values[axes:]))
        return self._last


def _unit(values: tuple[float, ...]) -> Quat | None:
    """None also for all zeros, which is how a device says that its orientation is not ready."""
    size = hypot(*values)
    return (values[0] / size, values[1] / size, values[2] / size, values[3] / size) if size else None
