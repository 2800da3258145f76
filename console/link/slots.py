"""Netem's slots: packets wait for the next chance to send, as they do on Wi-Fi or a mobile link."""

from bisect import bisect_left
from dataclasses import dataclass
from math import inf
from random import Random

import numpy as np

from console.link.impairment import Impairment
from console.link.randomness import table

_SHORTEST_S = 1e-4  # Closer slots than this are one to a 1 ms tick.
_LOOK_BACK_S = 0.5  # Slots are not laid out further than this before the first packet that needs one.


def _intervals_s(link: Impairment) -> list[float]:
    """Equally likely times between slots."""
    if link.slot_distribution:
        spread_ms = link.slot_mean_ms + link.slot_jitter_ms * np.array(table(link.slot_distribution))
    else:
        spread_ms = np.linspace(link.slot_min_ms, max(link.slot_min_ms, link.slot_max_ms), 1001)
    return np.maximum(spread_ms / 1000, _SHORTEST_S).tolist()


def wait_ms(link: Impairment) -> tuple[float, float]:
    """The mean and standard deviation of a packet's wait, while slots are not full."""
    if not link.slotted:
        return 0.0, 0.0
    intervals_ms = 1000 * np.array(_intervals_s(link))
    mean_ms = float(np.sum(intervals_ms**2) / (2 * intervals_ms.sum()))
    square_ms2 = float(np.sum(intervals_ms**3) / (3 * intervals_ms.sum()))
    return mean_ms, (square_ms2 - mean_ms**2) ** 0.5


@dataclass(slots=True)
class _Room:
    packets: float
    size_bytes: float


class Slots:
    def __init__(self, random: Random, link: Impairment) -> None:
        self._random = random
        self._intervals_s = _intervals_s(link)
        self._most_packets = link.slot_packets or inf
        self._most_bytes = link.slot_bytes or inf
        self._opens_s: list[float] = []  # Of the slots that still have room, soonest first.
        self._rooms: list[_Room] = []
        self._last_s = -inf

    def take(self, now_s: float, ready_s: float, size_bytes: int) -> float:
        """When a packet that is ready at `ready_s` leaves."""
        past = bisect_left(self._opens_s, now_s)
        del self._opens_s[:past], self._rooms[:past]
        while not self._opens_s or self._opens_s[-1] < ready_s:
            self._last_s = max(self._last_s, ready_s - _LOOK_BACK_S) + self._random.choice(self._intervals_s)
            self._opens_s.append(self._last_s)
            self._rooms.append(_Room(self._most_packets, self._most_bytes))
        slot = bisect_left(self._opens_s, ready_s)
        opens_s = self._opens_s[slot]
        room = self._rooms[slot]
        room.packets -= 1
        room.size_bytes -= size_bytes  # As in the kernel, the packet that passes the limit on bytes still goes.
        if room.packets <= 0 or room.size_bytes <= 0:
            del self._opens_s[slot], self._rooms[slot]
        return opens_s
