"""The link as requested: a route for each direction."""

from collections.abc import Callable
from dataclasses import dataclass
from math import hypot
from typing import Any, NamedTuple

from console.link.impairment import Impairment
from console.link.randomness import jitter_std_ms, mean_loss
from console.link.settings import LinkSettings
from console.link.slots import wait_ms
from console.link.trace import Trace, read_trace


@dataclass(frozen=True, slots=True)
class Route:
    impairment: Impairment
    trace: Trace | None = None
    trace_start_s: float = 0.0

    @property
    def shortest_s(self) -> float:
        """The one-way delay before jitter, and at a trace's best."""
        return self.impairment.delay_ms / 1000 + (self.trace.shortest_s / 2 if self.trace else 0.0)

    @property
    def network_s(self) -> float:
        """The usual one-way delay, before any jitter buffer."""
        delay_ms = self.impairment.delay_ms + wait_ms(self.impairment)[0]
        return delay_ms / 1000 + (self.trace.median_s / 2 if self.trace else 0.0)

    @property
    def buffered_s(self) -> float:
        """The delay that a fixed jitter buffer pads each packet's to, or 0."""
        return self.shortest_s + self.impairment.buffer_ms / 1000 if self.impairment.buffer_ms else 0.0

    @property
    def typical_s(self) -> float:
        """The usual one-way delay, with that buffer."""
        return max(self.network_s, self.buffered_s)

    @property
    def only_delays(self) -> bool:
        """It only delays, so a packet comes on every tick."""
        return self.trace is None and self.impairment == Impairment(delay_ms=self.impairment.delay_ms)

    def requested(self) -> dict[str, Any]:
        """Figures to set beside the achieved ones. A trace's are over the whole file."""
        link = self.impairment
        trace = self.trace
        kept = (1 - mean_loss(link)) * (1 - (trace.loss if trace else 0.0))
        slot_mean_ms, slot_std_ms = wait_ms(link)
        return {
            "one_way_ms": link.delay_ms + slot_mean_ms + (trace.mean_s * 500 if trace else 0.0),
            "jitter_std_ms": hypot(jitter_std_ms(link), slot_std_ms, trace.std_s * 500 if trace else 0.0),
            "loss_percent": 100 * (1 - kept),
            "corrupt_percent": link.corrupt_percent,
            "duplicate_percent": link.duplicate_percent,
            "packet_rate_hz": link.packet_rate_hz,
        } | ({"trace_notes": list(trace.notes)} if trace and trace.notes else {})


class Routes(NamedTuple):
    command: Route
    feedback: Route


def plan(link: LinkSettings, read: Callable[..., Trace] = read_trace) -> Routes:
    trace = read(*link.trace_reading) if link.trace else None
    start_s = trace.duration_s * link.trace_start_percent / 100 if trace else 0.0
    return Routes(*(Route(impairment, trace, start_s) for impairment in link.impairments()))
