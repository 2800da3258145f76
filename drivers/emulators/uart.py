"""A board's serial output, as slow as its baud rate."""

from drivers.port import BITS_PER_BYTE

_BUFFER_BYTES = 64  # An Uno's.


class Uart:
    """Lines leave a few bytes at a time, so the host hears them in pieces. With no baud rate, it is native USB."""

    def __init__(self, baud: int | None) -> None:
        self._baud = baud
        self._waiting = b""
        self._sent_s = 0.0

    @property
    def full(self) -> bool:
        """A sketch that prints now waits, and its loop with it."""
        return self._baud is not None and len(self._waiting) > _BUFFER_BYTES

    def print(self, t_s: float, line: str) -> None:
        if not self._waiting:
            self._sent_s = t_s
        self._waiting += f"{line}\r\n".encode()

    def sent(self, t_s: float) -> bytes:
        """What has left since the last call."""
        count = len(self._waiting)
        if self._baud is not None:
            count = min(count, int((t_s - self._sent_s) * self._baud / BITS_PER_BYTE))
            self._sent_s += count * BITS_PER_BYTE / self._baud
        data = self._waiting[:count]
        self._waiting = self._waiting[count:]
        return data
