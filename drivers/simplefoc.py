"""A knob on a SimpleFOC board, through the library's Commander (2.3 and 2.4). Tried only on the emulator."""

import re
from math import inf

from drivers.base import DeviceError, Vec
from drivers.port import Port
from drivers.streamed import StreamDriver, whole_lines

TORQUE_TYPES = {"voltage": "volt", "dc_current": "dc curr", "foc_current": "foc curr"}  # In MT's order, with replies.
_BOOT_S = 10.0  # The sketch aligns its motor first.
_MONITOR = re.compile(r"-?\d+\.\d{4}\t(-?\d+\.\d{4})\s*")  # Velocity and angle. A line cut short does not match.
_NUMBER = r"\d+\.\d+"


class SimpleFoc(StreamDriver):
    """Its target is in volts or amps, so it gets no force until `torque_per_target_nm` is given."""

    axes = 1
    protocol = "SimpleFOC's Commander protocol"

    def __init__(
        self,
        port: Port | str,
        baud: int | None = None,
        letter: str = "M",
        radius_mm: float = 20.0,
        torque_type: str = "voltage",
        torque_per_target_nm: float | None = None,
        max_target: float = 2.0,
        downsample: int = 10,
    ) -> None:
        self._letter, self._radius_m, self._torque_type = letter, radius_mm / 1000, torque_type
        self._newtons = (torque_per_target_nm or 0.0) / self._radius_m  # For each unit of target.
        self._max_target, self._downsample = max_target, downsample
        super().__init__(port, baud)

    def _connect(self) -> None:
        super()._connect()
        letter, kind = self._letter, self._torque_type
        letters = self._ask(b"@1\n?\n", _bound_letters, every_s=0.25, for_s=_BOOT_S)
        if letter not in letters:
            self._expect("?", f"{letter}:.*", f"binds {', '.join(letters)}, but not the letter {letter}")
        # A sketch that is left in angle mode would take a torque as a place to go to. So each step is confirmed.
        bare = f"must bind {letter} to the whole motor, with command.motor()"
        self._expect(f"{letter}E0", "0", bare)
        self._expect(f"{letter}C0", "torque", bare)
        self._expect(f"{letter}T{list(TORQUE_TYPES).index(kind)}", TORQUE_TYPES[kind], f"did not take {kind} control")
        self._expect(f"{letter}0", r"0\.0+", bare)
        limit = f"{letter}L{'U' if kind == 'voltage' else 'C'}"  # On the board, it also bounds a garbled target.
        self._max_target = min(self._max_target, float(self._expect(limit, _NUMBER, bare)))
        self._expect(f"{limit}{self._max_target:.3f}", _NUMBER, bare)
        self.max_force_n = self._max_target * self._newtons
        self.protocol = "monitor lines, which need motor.useMonitoring() and motor.monitor() in the sketch"
        start = f"@0\n{letter}M#4\n{letter}MS0000011\n{letter}MD{self._downsample}\n".encode()
        self._ask(start, lambda data: any(map(self._reading, whole_lines(data))) or None, every_s=1.0)

    def _expect(self, command: str, reply: str, problem: str) -> str:
        def found(data: bytes) -> str | None:
            return next((line for line in whole_lines(data) if re.fullmatch(reply, line)), None)

        try:
            return self._ask(f"{command}\n".encode(), found, every_s=0.25, for_s=0.5)
        except DeviceError as error:
            raise error if self.unplugged else DeviceError(f"{self.port.name}: the sketch {problem}") from None

    def _reading(self, line: str) -> tuple[Vec, int] | None:
        found = _MONITOR.fullmatch(line)
        return (
            ((position_m, 0.0, 0.0), 0) if found and abs(position_m := float(found[1]) * self._radius_m) < inf else None
        )

    def _text(self, force_n: Vec, armed: bool) -> str:
        letter = self._letter
        target = min(max(force_n[0] / self._newtons, -self._max_target), self._max_target) if self._newtons else 0.0
        text = f"{letter}{target:z.4f}\n" if target else f"{letter}0\n"
        if armed == self._armed or not self._newtons:
            return text
        return f"{letter}C0\n{letter}0\n{letter}E1\n{text}" if armed else f"{text}{letter}E0\n"

    def _parting(self) -> bytes:
        return f"{self._letter}0\n{self._letter}E0\n".encode()


def _bound_letters(data: bytes) -> list[str] | None:
    return [line[0] for line in whole_lines(data) if re.match(r"[A-Za-z]:", line)] or None
