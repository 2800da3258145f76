"""What joins the two sites. They share nothing else."""

from typing import Protocol


class Transport(Protocol):
    """One site's end of a link. It may lose, delay, repeat and reorder packets, but never waits.

    Times are on that site's clock.
    """

    def send(self, t_s: float, data: bytes) -> None: ...

    def receive(self, t_s: float) -> list[bytes]:
        """What has arrived since the last call, in the order of arrival."""
