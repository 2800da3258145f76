"""A site's side of the packets that it sends: their rate, and their bytes."""

from math import inf

from console.core.compiled import Record, kernel, ready
from console.core.tick import SLACK_S
from console.protocol.codec import Codec
from console.protocol.packets import CommandPacket, FeedbackPacket


class Sender(Record):
    codec: Codec
    period_s: float
    next_s: float
    from_s: float
    periods: int  # Since `from_s`. Adding them up one by one would drift.

    def __init__(self, packet: CommandPacket | FeedbackPacket, arms: int, rate_hz: float) -> None:
        """It sends whatever is in `packet` at the time."""
        self.codec = codec = Codec(packet, arms)
        self._wire = codec.wire
        self._pack_if_due = ready(self._pack)
        self.period_s = 1 / rate_hz
        self.from_s = self.next_s = -inf

    def set_rate(self, rate_hz: float, t_s: float) -> None:
        self.period_s = 1 / rate_hz
        self.from_s = self.next_s = min(self.next_s, t_s + self.period_s)
        self.periods = 0

    def due(self, t_s: float) -> bytes:
        """The packet if it is time for one, and otherwise no bytes. Those missed in a stall are not made up for."""
        return self._wire[: self._pack_if_due(t_s)].tobytes()

    @kernel
    def _pack(self, t_s: float) -> int:
        if t_s + SLACK_S < self.next_s:
            return 0
        if t_s - self.next_s >= self.period_s:
            self.from_s = t_s
            self.periods = 0
        self.periods += 1
        self.next_s = self.from_s + self.periods * self.period_s
        return self.codec.pack()
