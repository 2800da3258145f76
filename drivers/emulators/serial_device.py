"""A device that speaks Farhand's serial protocol."""

from math import hypot, inf, isfinite

from drivers import wire
from drivers.base import ZERO, Device, padded
from drivers.emulators.base import Emulator

WATCHDOG_MS = 50
_NO_ROTATION = (1.0, 0.0, 0.0, 0.0)


class SerialEmulator(Emulator):
    def __init__(self, hand: Device, axes: int = 3, orientation: bool = False, max_force_n: float = 10.0):
        super().__init__(hand)
        self.info = wire.Info(
            wire.VERSION, axes, orientation, WATCHDOG_MS, max_force_n, f"EMULATOR-{axes}{hand.serial_number}"
        )
        self.enabled = self.tripped = False
        self._decoder = wire.Decoder()
        self._fed_s = -inf

    def receive(self, t_s: float, data: bytes) -> bytes:
        if self.enabled and t_s - self._fed_s > WATCHDOG_MS / 1000:
            self.enabled = False
            self.tripped = True
            self._push(t_s, ZERO)
        reply = b""
        for message in self._decoder.feed(data):
            if isinstance(message, wire.Force) and len(message.force_n) == self.info.axes:
                reply += self._exchange(t_s, message)
            elif isinstance(message, wire.Hello):
                self.enabled = self.tripped = False
                self._push(t_s, ZERO)
                reply += wire.encode(self.info)
        return reply

    def _exchange(self, t_s: float, request: wire.Force) -> bytes:
        self._fed_s = t_s
        size_n = hypot(*request.force_n)
        self.tripped = request.enable and (self.tripped or not isfinite(size_n))
        self.enabled = request.enable and not self.tripped
        force_n = ZERO
        if self.enabled and size_n:
            share = min(1.0, self.info.max_force_n / size_n)
            force_n = padded([share * value_n for value_n in request.force_n])
        if force_n != self.force_n:
            self._push(t_s, force_n)
        sample = self._sense(t_s)
        values = sample.position_m[: self.info.axes]
        if self.info.has_orientation:
            values += sample.orientation or _NO_ROTATION
        time_us = round((t_s + self.answer_after_s) * 1e6) % wire.CLOCK_PERIOD_US
        return wire.state_frame(request.sequence, time_us, self.tripped, sample.buttons, values)
