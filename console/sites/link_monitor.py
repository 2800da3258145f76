"""What the master site measures of the link: the round trip, how it is split, and outages."""

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import clamp
from console.link.route import Routes
from console.protocol.packets import BufferSetting, FeedbackPacket
from console.protocol.states import SlaveMode
from console.sites.delay import DelayOutlook

_FADE_OUT_S = 0.3
_FADE_IN_S = 1.2
_ROUND_TRIP_S = 0.1
_OFFSET_MEMORY_S = 60.0  # Short enough to follow two clocks as they drift apart.
_IMBALANCE_S = 1.0
_SETTLING_S = 1.0  # Plus two round trips: how long the means take to show a change of the link's settings.
_OFFSET_STEP_S = 1.5 * TICK_S  # The buffers' idea of the offset moves only for more than this, so that they stay even.


class ClockOffset(Record):
    """How far the slave's clock is ahead of the master's, found from the stamps as NTP does.

    Stamps alone cannot tell an offset from a link that is slower one way. So the link is taken to be split in the long
    run as the console's own settings have it, or evenly, and a quicker departure from that is a measured imbalance.
    """

    known: bool
    offset_s: float
    steady_s: float  # The same, in whole ticks.
    imbalance_s: float  # How much longer commands are taking than that split gives.
    samples: int
    learns_from_s: float

    @kernel
    def update(self, t_s: float, step_s: float, commands_s: float, feedback_s: float, forward_share: float) -> None:
        """`commands_s` and `feedback_s` are each direction's mean arrival time less its stamps."""
        if t_s < self.learns_from_s and self.known:
            return
        sample_s = commands_s - forward_share * (commands_s + feedback_s)
        self.samples += 1
        self.offset_s += (sample_s - self.offset_s) * max(1 / self.samples, min(step_s / _OFFSET_MEMORY_S, 1.0))
        self.imbalance_s += (sample_s - self.offset_s - self.imbalance_s) * min(step_s / _IMBALANCE_S, 1.0)
        if abs(self.offset_s - self.steady_s) > _OFFSET_STEP_S:
            self.steady_s = round(self.offset_s / TICK_S) * TICK_S
        self.known = True


class LinkMonitor(Record):
    outlook: DelayOutlook
    clock: ClockOffset
    round_trip_s: float
    expected_s: float  # The round trip that a command sent now will have...
    forward_s: float  # ...and its own part of that.
    presence: float  # 1, fading to 0 in an outage.
    outage: bool
    arrived_s: float
    # From the console's own settings.
    outage_after_s: float
    forward_share: float  # Of the round trip, with the jitter buffers...
    network_forward_s: float  # ...and each direction's usual delay without them.
    network_back_s: float
    buffered_forward_s: float  # What a fixed buffer pads each to, or 0.
    buffered_back_s: float

    def __init__(self, routes: Routes) -> None:
        self.presence = 1.0
        self.round_trip_s = routes.command.typical_s + routes.feedback.typical_s

    def expect(self, t_s: float, routes: Routes, outage_after_s: float) -> None:
        """The link as the console has asked for it."""
        typical_s = routes.command.typical_s + routes.feedback.typical_s
        self.outage_after_s = outage_after_s
        self.forward_share = routes.command.typical_s / typical_s if typical_s else 0.5
        self.network_forward_s = routes.command.network_s
        self.network_back_s = routes.feedback.network_s
        self.buffered_forward_s = routes.command.buffered_s
        self.buffered_back_s = routes.feedback.buffered_s
        if self.clock.known:
            self.clock.learns_from_s = t_s + _SETTLING_S + 2 * max(typical_s, self.round_trip_s)

    @kernel
    def listen(self, t_s: float, arrived: bool, feedback: FeedbackPacket, waited_s: float, transit_s: float) -> None:
        """`waited_s` and `transit_s` are this site's receiver's."""
        if arrived and feedback.echoes:
            step_s = t_s - self.arrived_s
            measured_s = t_s - feedback.echo_sent_s - feedback.echo_held_s
            share = min(step_s / _ROUND_TRIP_S, 1.0) if self.clock.known else 1.0
            self.round_trip_s += (measured_s - self.round_trip_s) * share
            self.outlook.measure(measured_s, feedback.echo_waited_s + waited_s)
            network_s = self.network_forward_s + self.network_back_s
            network_share = self.network_forward_s / network_s if network_s else 0.5
            self.clock.update(t_s, step_s, feedback.transit_s, transit_s, network_share)
        if arrived:
            self.arrived_s = t_s
        # The first packet is not late until it has had time to cross.
        heard_s = self.arrived_s if feedback.sequence else self.round_trip_s
        self.outage = feedback.mode == SlaveMode.LINK_LOST or t_s - heard_s > self.outage_after_s
        self.presence = clamp(self.presence + TICK_S / (-_FADE_OUT_S if self.outage else _FADE_IN_S), 0.0, 1.0)

    @kernel
    def look_ahead(self) -> None:
        self.expected_s = self.outlook.step(self.round_trip_s)
        buffered = self.outlook.buffer_s > 0 or self.buffered_forward_s > 0  # A buffer evens an imbalance out.
        imbalance_s = 0.0 if buffered else self.clock.imbalance_s
        self.forward_s = clamp(self.expected_s * self.forward_share + imbalance_s, 0.0, self.expected_s)

    @kernel
    def set_buffers(self, commands: BufferSetting, feedback: BufferSetting) -> None:
        forward_s = self.outlook.buffer_s * self.forward_share
        back_s = self.outlook.buffer_s - forward_s
        self._set(commands, max(forward_s, self.buffered_forward_s), self.network_forward_s, self.clock.steady_s)
        self._set(feedback, max(back_s, self.buffered_back_s), self.network_back_s, -self.clock.steady_s)

    @kernel
    def _set(self, buffer: BufferSetting, padded_s: float, network_s: float, receiver_ahead_s: float) -> None:
        buffer.timed = padded_s > 0 and self.clock.known
        buffer.hold_s = padded_s + receiver_ahead_s if buffer.timed else max(padded_s - network_s, 0.0)
