"""A site's side of arriving packets: its jitter buffer, and the discarding of unsound, repeated and stale packets."""

from collections.abc import Callable
from heapq import heappop, heappush
from math import isnan, nan

import numpy as np

from console.core.compiled import Doubles, Record, doubles, kernel, ready
from console.core.tick import SLACK_S
from console.protocol.codec import Codec
from console.protocol.packets import CommandPacket, FeedbackPacket
from console.protocol.telemetry import ArrivalSignals

_LONGEST_WAIT_S = 70.0  # Longer than any buffer that can be set.
_REMEMBERED = 1 << 16  # Sequence numbers, to tell a copy from a packet that was overtaken.
_TRANSIT_PACKETS = 100  # The mean transit is over about this many.


class Receiver(Record):
    """Every packet that arrives is in the end counted once: as refused, duplicated, overtaken or delivered."""

    codec: Codec
    signals: ArrivalSignals
    fresh: bool  # A packet has been delivered since the last `tick`.
    used_bytes: int  # Of the newest packet. Text may follow them.
    waited_s: float  # How long the newest was in the jitter buffer.
    transit_s: float  # The mean of recent arrival times less their stamps, so it includes the clocks' offset.
    arrivals: int
    newest: float  # Its sequence number...
    newest_sent_s: float  # ...and its stamp, on this clock.
    clock_offset_s: float
    seen: Doubles

    __slots__ = ("buffering", "on_delivery")

    def __init__(self, packet: CommandPacket | FeedbackPacket, arms: int, clock_offset_s: float = 0.0) -> None:
        """Each packet that is sound, and newer than any before, is decoded into `packet`.

        `clock_offset_s` is how far this clock is ahead of the sender's. Only the recorded delays use it.
        """
        self.codec = codec = Codec(packet, arms)
        self.clock_offset_s = clock_offset_s
        self.newest_sent_s = nan
        self.seen = doubles(np.zeros(_REMEMBERED))
        self.on_delivery: Callable[[], None] | None = None  # For whoever needs every packet, and not only the newest.
        self._wire = codec.wire
        self._take_loaded = ready(self._take)
        self._check_loaded = ready(self._check)
        self._draft = codec.draft
        self._newest_arrived = 0
        self._newest_data = b""
        self.buffering = False
        self._timed = False
        self._hold_s = 0.0
        self._waiting: list[tuple[float, float, bytes]] = []  # Stamp, arrival time and bytes.

    @property
    def text(self) -> bytes:
        """What followed the newest packet."""
        return self._newest_data[self.used_bytes :]

    def hold(self, hold_s: float, timed: bool) -> None:
        """Packets wait for `hold_s` after they arrive or, if `timed`, after their stamps. They leave in order."""
        self._hold_s = hold_s
        self._timed = timed
        self.buffering = timed or hold_s > 0 or bool(self._waiting)

    def step(self, t_s: float, arrivals: list[bytes]) -> None:
        if self.buffering:
            self._buffer(t_s, arrivals)
            return
        for data in arrivals:
            self._deliver(t_s, t_s, data)

    def _buffer(self, t_s: float, arrivals: list[bytes]) -> None:
        waiting = self._waiting
        draft = self._draft
        for data in arrivals:
            if not self._check_loaded(self._load(data)):
                continue
            # A command says how long to hold commands. That cannot wait in the buffer which it is to shorten.
            if isinstance(draft, CommandPacket) and draft.sequence > self._newest_arrived:
                self._newest_arrived = draft.sequence
                self._hold_s = draft.buffer.hold_s
                self._timed = draft.buffer.timed
            if self._due_s(draft.sent_s, t_s) < t_s + _LONGEST_WAIT_S:
                heappush(waiting, (draft.sent_s, t_s, data))
            else:
                self.signals.refused += 1
        while waiting and self._due_s(*waiting[0][:2]) <= t_s + SLACK_S:
            _, arrived_s, data = heappop(waiting)
            self._deliver(t_s, arrived_s, data)
        self.hold(self._hold_s, self._timed)

    def _due_s(self, sent_s: float, arrived_s: float) -> float:
        return min((sent_s if self._timed else arrived_s) + self._hold_s, arrived_s + _LONGEST_WAIT_S)

    def _load(self, data: bytes) -> int:
        """Puts it on the codec's wire, and returns its size."""
        size = len(data)
        if size <= len(self._wire):
            self._wire[:size] = data
        return size

    def _deliver(self, t_s: float, arrived_s: float, data: bytes) -> None:
        if self._take_loaded(t_s, arrived_s, self._load(data)):
            self._newest_data = data
            if self.on_delivery:
                self.on_delivery()

    @kernel
    def tick(self, t_s: float) -> bool:
        """Call once a tick, after `step`. Returns whether a packet has been delivered."""
        if isnan(self.newest_sent_s):  # Until one comes, the age counts from the start.
            self.newest_sent_s = t_s
        self.signals.age_s = t_s - self.newest_sent_s
        fresh = self.fresh
        self.fresh = False
        return fresh

    @kernel
    def _check(self, size: int) -> int:
        """Decodes the codec's wire into its draft. Returns the bytes used, or 0 if it is refused."""
        used_bytes = self.codec.unpack(size)
        if not used_bytes:
            self.signals.refused += 1
        return used_bytes

    @kernel
    def _take(self, t_s: float, arrived_s: float, size: int) -> bool:
        """Counts the packet that is on the codec's wire. Returns whether it was delivered."""
        signals = self.signals
        used_bytes = self._check(size)
        if not used_bytes:
            return False
        sequence, sent_s = self.codec.stamp()
        if self.seen[int(sequence % _REMEMBERED)] == sequence:
            signals.duplicated += 1
            return False
        self.seen[int(sequence % _REMEMBERED)] = sequence
        delay_s = t_s - self.clock_offset_s - sent_s
        signals.delay_sum_s += delay_s
        signals.delay_square_sum_s2 += delay_s**2
        self.arrivals = min(self.arrivals + 1, _TRANSIT_PACKETS)
        self.transit_s += (arrived_s - sent_s - self.transit_s) / self.arrivals
        if sequence <= self.newest:
            signals.overtaken += 1
            return False
        self.codec.keep()
        self.fresh = True
        self.used_bytes = used_bytes
        self.newest = sequence
        self.newest_sent_s = t_s - delay_s
        self.waited_s = t_s - arrived_s
        signals.delay_s = delay_s
        signals.delivered += 1
        return True
