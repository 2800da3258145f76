"""One direction of an emulated link: netem's losses, delays and queue."""

from bisect import insort
from collections import deque
from math import ceil, inf
from random import Random

from console.core.tick import SLACK_S
from console.link import randomness
from console.link.route import Route
from console.link.slots import Slots
from console.link.trace import Trace

IP_AND_UDP_BYTES = 28  # A rate limit charges each packet these too.


class Channel:
    """Every packet sent is counted as lost or corrupted, or else arrives at least once. It never looks inside one."""

    def __init__(self, route: Route, seed: str) -> None:
        self.sent = self.lost = self.corrupted = 0
        self._seed = seed
        self._queue: deque[tuple[float, int, bytes]] = deque()  # Due time, order of entry and packet; sorted.
        self._entries = 0
        self._latest_due_s = -inf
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
        self._slots = Slots(stream("slot"), link) if link.slotted else None
        self._since_reorder = 0
        self._link = link
        self._only_delays = route.only_delays

    def cut(self, until_s: float) -> None:
        self._cut_until_s = until_s

    def send(self, t_s: float, data: bytes) -> None:
        self.sent += 1
        if self._only_delays and t_s >= self._cut_until_s:
            self._enqueue(t_s + self._delay_s, data)
            return
        copies = 1 + next(self._duplicates) - next(self._losses)
        if copies == 2:  # The copy comes in again, and meets the loss model itself.
            copies -= next(self._losses)
        delay_s = self._delay_s
        if self._trace:
            delay_s += self._trace.round_trip_s(t_s - self._trace_from_s + self._trace_start_s) / 2
        if t_s < self._cut_until_s or delay_s == inf or (self._has_outages and self._down(t_s)):
            copies = 0
        queued = corrupted = False
        for _ in range(copies):
            if next(self._corruptions):  # UDP's checksum would have it dropped.
                corrupted = True
            elif len(self._queue) < self._limit:
                self._enqueue(self._arrival_s(t_s, delay_s, len(data) + IP_AND_UDP_BYTES), data)
                queued = True
        if corrupted and not queued:
            self.corrupted += 1
        elif not queued:
            self.lost += 1

    def receive(self, t_s: float) -> list[bytes]:
        """The packets that have come since the last call, in the order of arrival."""
        packets = []
        queue = self._queue
        while queue and queue[0][0] <= t_s + SLACK_S:
            packets.append(queue.popleft()[2])
        return packets

    def _enqueue(self, due_s: float, data: bytes) -> None:
        queue = self._queue
        self._entries += 1
        if queue and due_s < queue[-1][0]:
            insort(queue, (due_s, self._entries, data))
        else:
            queue.append((due_s, self._entries, data))

    def _down(self, t_s: float) -> bool:
        while t_s >= self._random_outage[1]:
            self._random_outage = next(self._random_outages)
        for start_s, length_s in self._outages_s:
            if start_s <= t_s + SLACK_S < start_s + length_s:
                return True
        return t_s >= self._random_outage[0]

    def _arrival_s(self, t_s: float, delay_s: float, size_bytes: int) -> float:
        if self._since_reorder >= self._reorder_gap - 1 and next(self._reorders):
            self._since_reorder = 0
            due_s = t_s
        else:
            self._since_reorder += 1
            delay_s += next(self._jitters_s)
            due_s = t_s + delay_s if delay_s > 0 else t_s
            if self._link.rate_kbit_s:
                on_wire_s = 8 * self._charged_bytes(size_bytes) / (1000 * self._link.rate_kbit_s)
                due_s = self._latest_due_s = max(due_s, self._latest_due_s) + on_wire_s
        return self._slots.take(t_s, due_s, size_bytes) if self._slots else due_s

    def _charged_bytes(self, size_bytes: int) -> int:
        link = self._link
        size_bytes = max(size_bytes + link.overhead_bytes, 0)
        if link.cell_bytes:
            return ceil(size_bytes / link.cell_bytes) * (link.cell_bytes + link.cell_overhead_bytes)
        return size_bytes
