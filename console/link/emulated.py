"""A link inside one process: a channel each way, and an end for each site."""

from console.link.channel import Channel
from console.link.route import Routes
from console.link.transport import Transport


class _End:
    def __init__(self, outgoing: Channel, incoming: Channel) -> None:
        self.send = outgoing.send
        self.receive = incoming.receive


class _EndOnAnotherClock:
    def __init__(self, outgoing: Channel, incoming: Channel, clock_offset_s: float) -> None:
        self._outgoing = outgoing
        self._incoming = incoming
        self._clock_offset_s = clock_offset_s

    def send(self, t_s: float, data: bytes) -> None:
        self._outgoing.send(t_s - self._clock_offset_s, data)

    def receive(self, t_s: float) -> list[bytes]:
        return self._incoming.receive(t_s - self._clock_offset_s)


class EmulatedLink:
    def __init__(self, routes: Routes, seed: int, clock_offset_s: float = 0.0) -> None:
        """It keeps the master's time. The slave's clock reads `clock_offset_s` more."""
        self.commands = Channel(routes.command, f"{seed}/command")
        self.feedback = Channel(routes.feedback, f"{seed}/feedback")
        self.master_end: Transport = _End(self.commands, self.feedback)
        self.slave_end: Transport = _End(self.feedback, self.commands)
        if clock_offset_s:
            self.slave_end = _EndOnAnotherClock(self.feedback, self.commands, clock_offset_s)

    def reroute(self, routes: Routes, t_s: float) -> None:
        self.commands.reroute(routes.command, t_s)
        self.feedback.reroute(routes.feedback, t_s)

    def cut(self, until_s: float) -> None:
        self.commands.cut(until_s)
        self.feedback.cut(until_s)
