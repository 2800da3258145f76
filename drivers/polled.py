"""A device that answers each force with its position, and numbers neither."""

from abc import abstractmethod
from collections import deque
from math import inf

from drivers.base import Sample, Vec
from drivers.port import Port
from drivers.serial_driver import FRESH_S, RETRY_S, SerialDriver
from drivers.traffic import DECODED


class PolledDriver(SerialDriver):
    """A subclass supplies `_connect`, `_command` and `_positions`.

    It keeps one request in flight. An answer is dated by the oldest request that it could be for.
    """

    def __init__(self, port: Port | str, baud: int | None = None) -> None:
        self._unanswered: deque[float] = deque(maxlen=256)  # Send times.
        self._answered_s = -inf
        super().__init__(port, baud)

    def read(self, t_s: float) -> Sample | None:
        sample = None
        for position_m in self._positions(self.port.read()):
            asked_s = self._unanswered.popleft() if self._unanswered else -inf
            self._answered_s = t_s
            if position_m is None:
                continue
            if self.traffic.watched:
                self.traffic.note(DECODED, position_m[: self.axes])
            if t_s - asked_s > FRESH_S:
                self.traffic.fault("stale", position_m[: self.axes])
                continue
            screened = self._screened(asked_s, position_m)
            if screened:
                sample = screened
                self.asked_s = asked_s
        return sample

    @abstractmethod
    def _positions(self, data: bytes) -> list[Vec | None]:
        """A position in metres for each answer that is now complete, or None for a damaged one.

        Args:
            data: What has come since the last call. It may be empty, or end within an answer.
        """

    def _ready(self, t_s: float) -> bool:
        if not self._unanswered:
            return True
        if self._answered_s <= self.sent_s:
            return t_s - self.sent_s > RETRY_S
        # Answers that are only late come as far apart as the retries went. A longer silence means none is left.
        if t_s - self._answered_s > 2 * RETRY_S:
            self.traffic.fault("gaps", f"{len(self._unanswered)} unanswered", len(self._unanswered))
            self._unanswered.clear()
        return not self._unanswered

    def _sent(self, t_s: float) -> None:
        self._unanswered.append(t_s)


class PacketDriver(PolledDriver):
    """Its answers are of one size and start with one byte, which may occur inside them too.

    A subclass supplies `header`, `answer_bytes`, `_connect`, `_command` and `_position`.
    """

    header: bytes  # The byte that starts an answer.
    answer_bytes: int  # With the header.
    _partial = b""

    @abstractmethod
    def _position(self, body: bytes) -> Vec | None:
        """The position in metres, from an answer without its header. None if it makes no sense."""

    def _positions(self, data: bytes) -> list[Vec | None]:
        data = self._partial + data
        size = self.answer_bytes
        whole = len(data) // size * size
        answers = [data[at : at + size] for at in range(0, whole, size)]
        # Any byte too many means that the others may have moved.
        too_long = len(data) > size * len(self._unanswered)
        wrong_headers = data[::size].strip(self.header)
        if too_long or wrong_headers:
            self._partial = b""
            self.traffic.fault("damaged", data)
            return [None] * max(len(answers), 1)
        self._partial = data[whole:]
        positions_m = [self._position(answer[1:]) for answer in answers]
        if None in positions_m:
            self.traffic.fault("implausible", data)
        return positions_m

    def _ready(self, t_s: float) -> bool:
        if self._partial and t_s - self.sent_s > RETRY_S:  # The rest of it was lost.
            self.traffic.fault("damaged", self._partial)
            self._partial = b""
            self._unanswered.popleft()
        return super()._ready(t_s)

    def _whole_answer(self, data: bytes) -> bytes | None:
        """For `_ask`: the bytes, if they are exactly one answer."""
        return data if len(data) == self.answer_bytes and data.startswith(self.header) else None
