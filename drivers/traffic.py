"""What has crossed a port, for the monitor."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

SENT = "sent"
RECEIVED = "received"
DECODED = "decoded"
_LOG_ENTRIES = 90
FAULTS = {
    "damaged": "Damaged frames",  # A failed checksum, or broken framing.
    "gaps": "Sequence gaps",  # Requests that got no answer.
    "stale": "Stale answers",
    "implausible": "Implausible jumps",
    "skipped": "Skipped lines",
    "blocked": "Blocked writes",
    "clipped": "Clipped forces",  # Commands that carried less force than was asked.
}


class TrafficEntry(NamedTuple):
    t_s: float
    kind: str
    content: object


class Traffic:
    """Faults have a log of their own, since at 1 kHz they leave the other within a blink."""

    def __init__(self, now_s: Callable[[], float]) -> None:
        self.counts = dict.fromkeys(FAULTS, 0)
        self.log: deque[tuple[float, str, object]] = deque(maxlen=_LOG_ENTRIES)
        self.faults: deque[tuple[float, str, object]] = deque(maxlen=_LOG_ENTRIES)
        self.watched = False  # Callers on the loop's path skip `note` unless somebody is looking.
        self._now_s = now_s

    def note(self, kind: str, content: object) -> None:
        """Logs bytes that were SENT or RECEIVED, or what was DECODED from them."""
        self.log.append((self._now_s(), kind, content))  # A TrafficEntry takes longer to make.

    def fault(self, kind: str, content: object, count: int = 1) -> None:
        """Counts and logs a fault. `kind` is a key of FAULTS, and `content` is what the monitor shows of it."""
        self.counts[kind] += count
        self.note(kind, content)
        self.faults.append(self.log[-1])
