"""A sender's packet rate."""

from math import inf

from console.core.tick import SLACK_S


class Pacer:
    def __init__(self, rate_hz: float) -> None:
        self._period_s = 1 / rate_hz
        self._from_s = self._next_s = -inf
        self._count = 0  # Periods since `_from_s`. Adding them up one by one would drift.

    def set_rate(self, rate_hz: float, t_s: float) -> None:
        self._period_s = 1 / rate_hz
        self._from_s = self._next_s = min(self._next_s, t_s + self._period_s)
        self._count = 0

    def due(self, t_s: float) -> bool:
        """Whether to send now. After a stall it does not make up for the packets that it missed."""
        if t_s + SLACK_S < self._next_s:
            return False
        if t_s - self._next_s >= self._period_s:
            self._from_s = t_s
            self._count = 0
        self._count += 1
        self._next_s = self._from_s + self._count * self._period_s
        return True
