"""A device that prints lines of text unasked."""

from abc import abstractmethod
from math import inf

from drivers.base import Sample, Vec
from drivers.port import BITS_PER_BYTE
from drivers.serial_driver import FRESH_S, RETRY_S, SerialDriver
from drivers.traffic import DECODED

_LONGEST_LINE = 256
_MOST_LINES = 8  # Of a flood, only the newest are worth parsing.
LINE_SHARE = 0.8  # Of what the baud rate carries.
_KEPT_SHARE = 0.95  # The usual rate is that of the last twenty or so reads.


class LineSplitter:
    """Makes lines of bytes that arrive in pieces."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[str]:
        """Whole lines, however they end. One that is too long keeps its start and a mark that no format accepts."""
        *lines, partial = (self._partial + data).replace(b"\r", b"\n").split(b"\n")
        self._partial = partial[: _LONGEST_LINE + 1]
        texts = []
        for line in lines:
            if len(line) > _LONGEST_LINE:
                texts.append(line[:_LONGEST_LINE].decode("utf-8", "replace") + "…")
            elif line:
                texts.append(line.decode("utf-8", "replace"))
        return texts


def whole_lines(data: bytes) -> list[str]:
    """The lines in `data`, without a last one that has not ended."""
    return LineSplitter().feed(data)


class Backlog:
    """Lines carry no time, so old ones are known by following a stall, and by coming faster than usual."""

    def __init__(self) -> None:
        self._read_s = -inf
        self._heard_s = -inf  # When a line last came.
        self._trusted_s = -inf  # Lines count again from then.
        self._drained_s = -inf  # A backlog must be over by then.
        self._last_gap_s = 0.0
        self._usual_lines = 0.0  # In `_usual_span_s`.
        self._usual_span_s = 0.0

    def suspected(self, t_s: float, lines: int) -> bool:
        """Whether a read's lines may be old. It must be told of every read, with the number of lines that it gave."""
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
    """A subclass supplies `_reading` and `_text`. If it has a `_connect`, that calls this one first.

    Whatever piled up while this computer or the link was stalled is thrown away.
    """

    padding = b"\n"
    _free_s = -inf  # When the line will have carried the last command.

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
            reading = self._reading(line)
            if reading is None:
                self.traffic.fault("skipped", line)
            else:
                readings.append(reading)
        if not readings:
            return None
        position_m, buttons = readings[-1]
        if self.traffic.watched:
            self.traffic.note(DECODED, position_m[: self.axes])
        return self._screened(t_s, position_m, buttons)

    @abstractmethod
    def _reading(self, line: str) -> tuple[Vec, int] | None:
        """The position in metres and the buttons' bits, from a line without its end. None for any other line."""

    @abstractmethod
    def _text(self, force_n: Vec, armed: bool) -> str:
        """The command for this force, with its line end. The arguments are those of `SerialDriver._command`."""

    def _command(self, force_n: Vec, armed: bool) -> bytes:
        command = self._text(force_n, armed).encode()
        self._command_bytes = len(command)
        return command

    def _ready(self, t_s: float) -> bool:
        """No faster than the baud rate carries them, or than the sketch prints."""
        printed_since = self._sampled_s > self.sent_s
        return t_s >= self._free_s and (printed_since or t_s - self.sent_s > FRESH_S)

    def _sent(self, t_s: float) -> None:
        sending_s = self._command_bytes * BITS_PER_BYTE / self.port.baud / LINE_SHARE
        self._free_s = max(t_s, self._free_s) + sending_s
