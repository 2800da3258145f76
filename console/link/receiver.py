"""A site's side of arriving packets: its jitter buffer, and the discarding of copies and of stale packets."""

from collections.abc import Callable
from heapq import heappop, heappush

from console.core.tick import SLACK_S
from console.protocol.codec import HEADER

_LONGEST_WAIT_S = 70.0  # Longer than any buffer that can be set.
_REMEMBERED = 1 << 16  # Sequence numbers, to tell a copy from a packet that was overtaken.
_TRANSIT_PACKETS = 100  # The mean transit is over about this many.
_LARGEST_S = 1e12


class Receiver:
    """Every packet that arrives is in the end counted once: as refused, duplicated, overtaken or delivered."""

    def __init__(self, accept: Callable[[bytes], bool], clock_offset_s: float = 0.0) -> None:
        """`accept` takes each packet that is newer than any before, and returns whether it was sound.

        `clock_offset_s` is how far this clock is ahead of the sender's. Only the recorded delays use it.
        """
        self.refused = self.duplicated = self.overtaken = self.delivered = 0
        self.delay_s = self.delay_sum_s = self.delay_square_sum_s2 = 0.0
        self.newest_sent_s: float | None = None  # On this clock.
        self.waited_s = 0.0  # How long the newest was in the jitter buffer.
        self.transit_s = 0.0  # The mean of recent arrival times less their stamps, so it includes the clocks' offset.
        self._accept = accept
        self._clock_offset_s = clock_offset_s
        self._timed = False
        self._hold_s = 0.0
        self._waiting: list[tuple[float, int, float, bytes]] = []  # Stamp, sequence number, arrival time and bytes.
        self._arrivals = 0
        self._newest = 0
        self._seen = [0] * _REMEMBERED

    def hold(self, hold_s: float, timed: bool) -> None:
        """Packets wait for `hold_s` after they arrive or, if `timed`, after their stamps. They leave in order."""
        self._hold_s = hold_s
        self._timed = timed

    def step(self, t_s: float, arrivals: list[bytes]) -> bool:
        """Returns whether a packet was delivered."""
        before = self.delivered
        waiting = self._waiting
        for data in arrivals:
            if len(data) < HEADER.size:
                self.refused += 1
                continue
            _, sequence, sent_s = HEADER.unpack_from(data)
            if not -_LARGEST_S < sent_s < _LARGEST_S or (self._timed and sent_s + self._hold_s > t_s + _LONGEST_WAIT_S):
                self.refused += 1
            elif self._hold_s or self._timed or waiting:
                heappush(waiting, (sent_s, sequence, t_s, data))
            else:
                self._deliver(t_s, sent_s, sequence, t_s, data)
        while waiting:
            sent_s, _, arrived_s, _ = waiting[0]
            due_s = (sent_s if self._timed else arrived_s) + self._hold_s
            if min(due_s, arrived_s + _LONGEST_WAIT_S) > t_s + SLACK_S:
                break
            self._deliver(t_s, *heappop(waiting))
        return self.delivered > before

    def _deliver(self, t_s: float, sent_s: float, sequence: int, arrived_s: float, data: bytes) -> None:
        delay_s = t_s - self._clock_offset_s - sent_s
        if sequence > self._newest:
            if not self._accept(data):
                self.refused += 1
                return
            self._newest = sequence
            self.newest_sent_s = t_s - delay_s
            self.delay_s = delay_s
            self.waited_s = t_s - arrived_s
            self.delivered += 1
        elif self._seen[sequence % _REMEMBERED] == sequence:
            self.duplicated += 1
            return
        else:
            self.overtaken += 1
        self._seen[sequence % _REMEMBERED] = sequence
        self.delay_sum_s += delay_s
        self.delay_square_sum_s2 += delay_s * delay_s
        if self._arrivals < _TRANSIT_PACKETS:
            self._arrivals += 1
        self.transit_s += (arrived_s - sent_s - self.transit_s) / self._arrivals
