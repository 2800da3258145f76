"""The device's end of Farhand's serial protocol, for use with no hardware."""

from math import hypot, inf, isfinite

from drivers import wire
from drivers.base import Device, Vec

WATCHDOG_MS = 50
_ZERO = (0.0, 0.0, 0.0)
_NO_TURN = (1.0, 0.0, 0.0, 0.0)


class Emulator:
    """Answers as firmware would. `hand` is another driver, which supplies the motion."""

    def __init__(self, hand: Device, axes: int = 3, orientation: bool = False, max_force_n: float = 10.0):
        self.info = wire.Info(wire.VERSION, axes, orientation, WATCHDOG_MS, max_force_n, "EMULATOR")
        self.force_n: Vec = _ZERO
        self.tripped = False
        self._hand = hand
        self._decoder = wire.Decoder()
        self._fed_s = -inf
        self._enabled = False

    def receive(self, t_s: float, data: bytes) -> bytes:
        """Take bytes from the host, or none just to let time pass. Returns the bytes to send."""
        if self._enabled and t_s - self._fed_s > WATCHDOG_MS / 1000:
            self.force_n, self._enabled, self.tripped = _ZERO, False, True
        reply = b""
        for message in self._decoder.feed(data):
            if isinstance(message, wire.Hello):
                self.force_n, self._enabled = _ZERO, False
                reply += wire.encode(self.info)
            elif isinstance(message, wire.Force) and len(message.force_n) == self.info.axes:
                reply += self._exchange(t_s, message)
        return reply

    def _exchange(self, t_s: float, request: wire.Force) -> bytes:
        self._fed_s = t_s
        size_n = hypot(*request.force_n)
        self.tripped = request.enable and (self.tripped or not isfinite(size_n))
        self._enabled = request.enable and not self.tripped
        self.force_n = _ZERO
        if self._enabled and size_n:
            share = min(1.0, self.info.max_force_n / size_n)
            x, y, z = (*request.force_n, 0.0, 0.0)[:3]
            self.force_n = (x * share, y * share, z * share)
        sample = self._hand.read(t_s)
        self._hand.write(t_s, self.force_n, self._enabled)
        if sample is None:
            return b""
        self._hand.show(sample.position_m, 1.0)  # A simulated person here watches only their own hand.
        values = sample.position_m[: self.info.axes]
        if self.info.has_orientation:
            values += sample.orientation or _NO_TURN
        time_us = round(t_s * 1e6) & 0xFFFFFFFF
        return wire.encode(wire.State(request.sequence, time_us, self.tripped, sample.buttons, values))
