"""A device that prints lines of text unasked."""

from abc import abstractmethod
from math import inf

from drivers.base import Sample, Vec
from drivers.serial_driver import FRESH_S, RETRY_S, SerialDriver
from drivers.traffic import DECODED

_LONGEST_LINE = 256
_MOST_LINES = 8  # Of a flood, only the newest are worth parsing.
_LINE_SHARE = 0.8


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


class StreamDriver(SerialDriver):
    """Lines carry no time, so whatever piled up while nobody was reading is thrown away."""

    padding = b"\n"
    _read_s = _trusted_s = -inf
    _free_s = -inf

    def _connect(self) -> None:
        self._lines = LineSplitter()
        self._command_bytes = 0

    def read(self, t_s: float) -> Sample | None:
        lines = self._lines.feed(self.port.read())
        if t_s - self._read_s > FRESH_S or (t_s < self._trusted_s and len(lines) > _MOST_LINES):
            self._trusted_s = t_s + RETRY_S
        self._read_s = t_s
        if t_s < self._trusted_s:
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
        self._free_s = max(t_s, self._free_s) + self._command_bytes * 10 / self.port.baud / _LINE_SHARE
