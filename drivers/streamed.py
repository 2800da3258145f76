"""A device that prints lines of text unasked."""

from abc import abstractmethod
from math import inf

from drivers.base import Sample, Vec
from drivers.serial_driver import FRESH_S, RETRY_S, SerialDriver
from drivers.traffic import DECODED

_LONGEST_LINE = 256
_MOST_LINES = 8  # Of a flood, only the newest are worth parsing.
LINE_SHARE = 0.8  # Of what the baud rate carries.
_KEPT_SHARE = 0.95  # The usual rate is that of the last twenty or so reads.


class LineSplitter:
    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[str]:
        """Whole lines, however they end. One that is too long keeps its start and a mark that no format accepts."""
        *lines, partial = (self._partial + data).replace(b"\r", b"\n").split(b"\n")
        self._partial = partial[: _LONGEST_LINE + 1]
        return [
            line[:_LONGEST_LINE].decode("utf-8", "replace") + "…" * (len(line) > _LONGEST_LINE)
            for line in lines
            if line
        ]


def whole_lines(data: bytes) -> list[str]:
    return LineSplitter().feed(data)


class Backlog:
    """Lines carry no time, so old ones are known by following a stall, and by coming faster than usual."""

    def __init__(self) -> None:
        self._read_s = self._heard_s = self._trusted_s = self._drained_s = -inf
        self._last_gap_s = self._usual_lines = self._usual_span_s = 0.0

    def suspected(self, t_s: float, lines: int) -> bool:
        """Told of every read, with the number of lines that it gave."""
        gap_s = t_s - self._heard_s
        flood = lines > _MOST_LINES
        # A slow sketch is silent before every line, so for a few lines only a longer silence than the last counts.
        link_stalled = lines and gap_s > FRESH_S + (0.0 if flood else self._last_gap_s)
        if link_stalled or t_s - self._read_s > FRESH_S:
            # At twice the usual rate, a backlog takes as long to drain as it took to build.
            self._trusted_s = t_s + RETRY_S
            self._drained_s = t_s + gap_s
        elif t_s < self._trusted_s:
            hurried = lines * self._usual_span_s > 2 * gap_s * self._usual_lines
            if flood or (hurried and t_s < self._drained_s):
                self._trusted_s = t_s + RETRY_S
        elif lines:
            self._usual_lines = _KEPT_SHARE * self._usual_lines + lines
            self._usual_span_s = _KEPT_SHARE * self._usual_span_s + gap_s
        self._read_s = t_s
        if lines:
            self._heard_s = t_s
            self._last_gap_s = gap_s
        return t_s < self._trusted_s


class StreamDriver(SerialDriver):
    """Whatever piled up while this computer or the link was stalled is thrown away."""

    padding = b"\n"
    _free_s = -inf

    def _connect(self) -> None:
        self._lines = LineSplitter()
        self._backlog = Backlog()
        self._command_bytes = 0

    def read(self, t_s: float) -> Sample | None:
        lines = self._lines.feed(self.port.read())
        if self._backlog.suspected(t_s, len(lines)):
            return None
        readings = []
        for line in lines[-_MOST_LINES:]:
            if (reading := self._reading(line)) is None:
                self.traffic.fault("skipped", line)
            else:
                readings.append(reading)
        if not readings:
            return None
        if self.traffic.watched:
            self.traffic.note(DECODED, readings[-1][0][: self.axes])
        return self._screened(t_s, *readings[-1])

    @abstractmethod
    def _reading(self, line: str) -> tuple[Vec, int] | None:
        """The position and buttons, or None for any other line."""

    @abstractmethod
    def _text(self, force_n: Vec, armed: bool) -> str:
        """The command for this force."""

    def _command(self, force_n: Vec, armed: bool) -> bytes:
        command = self._text(force_n, armed).encode()
        self._command_bytes = len(command)
        return command

    def _ready(self, t_s: float) -> bool:
        """No faster than the baud rate carries them, or than the sketch prints."""
        return t_s >= self._free_s and (self._sampled_s > self.sent_s or t_s - self.sent_s > FRESH_S)

    def _sent(self, t_s: float) -> None:
        self._free_s = max(t_s, self._free_s) + self._command_bytes * 10 / self.port.baud / LINE_SHARE
