"""One direction of the link: a sender's pacing, netem's queue, and a receiver that drops stale packets."""

from heapq import heappop, heappush
from math import ceil, inf
from random import Random

from console.link import randomness
from console.link.route import Route
from console.link.slots import Slots
from console.link.trace import Trace

_SLACK_S = 1e-7  # So that rounding never costs a tick.


class Channel:
    """Every packet sent is in the end counted once: as lost, corrupted, overtaken or delivered."""

    def __init__(self, route: Route, seed: str, packet_bytes: int) -> None:
        self.sent = self.lost = self.corrupted = self.overtaken = self.delivered = self.duplicated = 0
        self.delay_s = self.delay_sum_s = self.delay_square_sum_s2 = 0.0
        self.hold_s = 0.0  # An adaptive jitter buffer: no packet is handed over sooner than this after it was sent.
        self.waited_s = 0.0  # How long the newest was in the jitter buffer.
        self._seed = seed
        self._packet_bytes = packet_bytes
        # Due time, order of entry, number, send time, wait in the jitter buffer, packet, and its copies' shared fate.
        self._queue: list[tuple[float, int, int, float, float, bytes, list[bool] | None]] = []
        self._entries = 0
        self._newest = 0
        self._newest_sent_s = 0.0
        self._latest_due_s = -inf
        self._next_send_s = -inf
        self._cut_until_s = -inf
        self._trace: Trace | None = None
        self.reroute(route, 0.0)

    def reroute(self, route: Route, t_s: float) -> None:
        """Packets already in flight keep their times."""
        link = route.impairment
        if route.trace and not (self._trace and self._trace.digest == route.trace.digest):
            self._trace_from_s = t_s  # A new trace plays from its start.
        self._trace = route.trace
        self._trace_start_s = route.trace_start_s
        self._delay_s = link.delay_ms / 1000
        self._limit = inf if link.limit_packets is None else link.limit_packets
        self._outages_s = link.outages_s
        self._reorder_gap = link.reorder_gap_packets
        seed = self._seed if link.seed is None else link.seed

        # A stream for each process, so that adding one leaves the others' draws as they were.
        def stream(name: str) -> Random:
            return Random(f"{seed}/{name}/{self.sent}")

        chances = randomness.chances
        self._losses = randomness.losses(stream("loss"), link)
        self._jitters_s = randomness.jitters_s(stream("jitter"), link)
        self._duplicates = chances(stream("copy"), link.duplicate_percent, link.duplicate_correlation_percent)
        self._corruptions = chances(stream("bits"), link.corrupt_percent, link.corrupt_correlation_percent)
        self._reorders = chances(stream("order"), link.reorder_percent, link.reorder_correlation_percent)
        self._random_outages = randomness.outages_s(stream("outage"), link, t_s)
        self._random_outage = next(self._random_outages, (inf, inf))
        self._has_outages = bool(link.outages_s or link.outage_every_s)
        self._slots = Slots(stream("slot"), link, self._packet_bytes) if link.slotted else None
        self._since_reorder = 0
        self._period_s = 1 / link.packet_rate_hz
        self._next_send_s = min(self._next_send_s, t_s + self._period_s)
        self._buffered_s = route.shortest_s + link.buffer_ms / 1000 if link.buffer_ms else 0.0
        size_bytes = max(self._packet_bytes + link.overhead_bytes, 0)
        if link.cell_bytes:
            size_bytes = ceil(size_bytes / link.cell_bytes) * (link.cell_bytes + link.cell_overhead_bytes)
        self._on_wire_s = size_bytes * 8 / (link.rate_kbit_s * 1000) if link.rate_kbit_s else 0.0

    def cut(self, until_s: float) -> None:
        self._cut_until_s = until_s

    def send(self, t_s: float, packet: bytes) -> None:
        """Offer the newest state. It goes only when the packet rate allows."""
        if t_s + _SLACK_S < self._next_send_s:
            return
        on_time = t_s - self._next_send_s < self._period_s
        self._next_send_s = (self._next_send_s if on_time else t_s) + self._period_s
        self.sent += 1
        copies = 1 + next(self._duplicates) - next(self._losses)
        if copies == 2:  # The copy comes in again, and meets the loss model itself.
            copies -= next(self._losses)
        delay_s = self._delay_s
        if self._trace:
            delay_s += self._trace.round_trip_s(t_s - self._trace_from_s + self._trace_start_s) / 2
        if t_s < self._cut_until_s or delay_s == inf or (self._has_outages and self._down(t_s)):
            copies = 0
        fate = [False] if copies == 2 else None
        queued = corrupted = False
        for _ in range(copies):
            if next(self._corruptions):
                corrupted = True
            elif len(self._queue) < self._limit:
                self._entries += 1
                due_s = arrives_s = self._arrival_s(t_s, delay_s)
                if self._buffered_s or self.hold_s:
                    due_s = max(arrives_s, t_s + self._buffered_s, t_s + self.hold_s)
                heappush(self._queue, (due_s, self._entries, self.sent, t_s, due_s - arrives_s, packet, fate))
                queued = True
        if not queued:
            self.corrupted += corrupted
            self.lost += not corrupted

    def receive(self, t_s: float) -> list[bytes]:
        """The packets that have come since the last call and are newer than any before, oldest first."""
        packets = []
        queue = self._queue
        while queue and queue[0][0] <= t_s + _SLACK_S:
            _, _, number, sent_s, waited_s, packet, fate = heappop(queue)
            if fate is not None:
                if fate[0]:
                    self.duplicated += 1
                    continue
                fate[0] = True
            delay_s = t_s - sent_s
            self.delay_sum_s += delay_s
            self.delay_square_sum_s2 += delay_s * delay_s
            if number < self._newest:
                self.overtaken += 1
            else:
                self._newest = number
                self._newest_sent_s = sent_s
                self.delay_s = delay_s
                self.waited_s = waited_s
                self.delivered += 1
                packets.append(packet)
        return packets

    def counters(self, t_s: float) -> tuple[float, ...]:
        """In the order of console.protocol.signals."""
        return (
            t_s - self._newest_sent_s, self.delay_s, self.delay_sum_s, self.delay_square_sum_s2,
            self.sent, self.lost, self.corrupted, self.overtaken, self.delivered, self.duplicated,
        )  # fmt: skip

    def _down(self, t_s: float) -> bool:
        while t_s >= self._random_outage[1]:
            self._random_outage = next(self._random_outages)
        for start_s, length_s in self._outages_s:
            if start_s <= t_s + _SLACK_S < start_s + length_s:
                return True
        return t_s >= self._random_outage[0]

    def _arrival_s(self, t_s: float, delay_s: float) -> float:
        if self._since_reorder >= self._reorder_gap - 1 and next(self._reorders):
            self._since_reorder = 0
            due_s = t_s
        else:
            self._since_reorder += 1
            delay_s += next(self._jitters_s)
            due_s = t_s + delay_s if delay_s > 0 else t_s
            if self._on_wire_s:
                due_s = self._latest_due_s = max(due_s, self._latest_due_s) + self._on_wire_s
        return self._slots.take(t_s, due_s) if self._slots else due_s
