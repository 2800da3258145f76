"""A knob on a SimpleFOC board, through the library's Commander (2.3 and 2.4). Tried only on the emulator."""

import re
from math import ceil, inf, isfinite, pi, sqrt

from drivers.base import DeviceError, Vec
from drivers.port import BITS_PER_BYTE, Port
from drivers.streamed import LINE_SHARE, StreamDriver, whole_lines

TORQUE_TYPES = {"voltage": "volt", "dc_current": "dc curr", "foc_current": "foc curr"}  # In MT's order, with replies.
_BOOT_S = 10.0  # The sketch aligns its motor first.
# Velocity and angle, within whatever start, separator and end characters the sketch chose. A cut line does not match.
_MONITOR = re.compile(r"\D?-?\d+\.\d{4}[^\d.-](-?\d+\.\d{4})\D?")
_NUMBER = r"\d+(\.\d{4})?"
_COUNTING_S = 0.1
_GROWTH_BYTES = 4  # A line gains signs and digits once the knob turns.
_MOST_LOOPS = 30_000  # For each line. An Uno's int holds little more.
_FASTEST_M_S = 1.5  # The hand speed limit.
_BARE = "must bind {letter} to the whole motor, with command.motor()"


def back_emf_v(velocity_rad_s: float, kv_rpm_v: float) -> float:
    """As the library estimates it, and only if the sketch gives a KV rating."""
    return velocity_rad_s * 60 / (2 * pi) / (kv_rpm_v * sqrt(3)) if kv_rpm_v else 0.0


class SimpleFoc(StreamDriver):
    """Its target is in volts or amps, so it gets no force until `torque_per_target_nm` is given.

    A motor's commands start with its letter. A bare number is the target. E enables it, C picks the control mode,
    T the kind of torque control, LU and LC limit volts and amps, R and K are its resistance and KV rating, and
    MS and MD pick what the monitor prints and how often. For the whole sketch, @ sets how it replies, # sets the
    decimals, and ? lists the letters.
    """

    axes = 1
    protocol = "the Commander protocol of SimpleFOC 2.3 or 2.4"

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
        self._letter = letter
        self._radius_m = radius_mm / 1000
        self._torque_type = torque_type
        self._newtons = (torque_per_target_nm or 0.0) / self._radius_m  # For each unit of target.
        self._max_target = max_target
        self._downsample = downsample
        super().__init__(port, baud)

    def _connect(self) -> None:
        super()._connect()
        # In this mode a reply starts with its command's letters, so no piece of a monitor line can pass for one.
        self._ask(b"@3\n", lambda data: "@machine" in whole_lines(data) or None, every_s=0.25, for_s=_BOOT_S)
        self._find_letter()
        # A sketch that is left in angle mode would take a torque as a place to go to. So each step is confirmed.
        self._motor("E", "0", "0")
        self._motor("C", "0", "torque")
        self._motor("T", "0", "volt")
        self._motor("", "0", r"0(\.0+)?")
        self._expect("#4", "#4", "did not take four decimals")
        old_library = self._motor("T", "3", "volt|est.*") == "volt"  # Only 2.4 has a fourth kind of torque control.
        kind = self._torque_type
        self._motor("T", str(list(TORQUE_TYPES).index(kind)), TORQUE_TYPES[kind], f"did not take {kind} control")
        self._start_monitor()
        self._fit_limits(old_library)
        self.port.write(b"@0\n")  # Or else each target is echoed.

    def _find_letter(self) -> None:
        letters = self._ask(b"?\n", _bound_letters, every_s=0.25)
        letter = self._letter
        if letter not in letters:  # The rest of the list may still be coming.
            self._expect("?", rf"\?{letter}:.*", f"binds {', '.join(letters)}, but not the letter {letter}")

    def _start_monitor(self) -> None:
        """Lines that the baud rate cannot carry would arrive late, and would hold up the sketch's motor loop."""
        self._expect(f"{self._letter}M#4", f"{self._letter}M4", _BARE.format(letter=self._letter))
        self._motor("MS", "0000011", "0000011")
        self.protocol = (
            "monitor lines, which need motor.useMonitoring() and motor.monitor() in the sketch,"
            " with a separator and an end character that are no part of a number"
        )
        loops = self._downsample
        while True:
            self._motor("MD", str(loops), str(loops))
            load = self._monitor_bytes_s() * BITS_PER_BYTE / self.port.baud / LINE_SHARE
            if load <= 1:
                return
            # A full link hides how much more the sketch would print, so this may take several rounds.
            loops = ceil(loops * load)
            if loops > _MOST_LOOPS:
                raise DeviceError(f"{self.port.name}: the sketch prints more than {self.port.baud} baud can carry")

    def _monitor_bytes_s(self) -> float:
        self._ask(b"", lambda data: any(map(self._reading, whole_lines(data))) or None, every_s=1.0)
        port = self.port
        data = b""
        began_s = port.now_s()
        while port.now_s() - began_s < _COUNTING_S:
            port.wait(0.002)
            data += port.read()
        span_s = port.now_s() - began_s
        return (len(data) + _GROWTH_BYTES * data.count(b"\n")) / span_s

    def _fit_limits(self, old_library: bool) -> None:
        """Finds the largest target that the board would not clip. Its own limit, set there, bounds a garbled one."""
        limit_v = self._read_number("LU")
        limit_a = self._read_number("LC")
        resistance_ohm = self._read_number("R")
        by_voltage = self._torque_type == "voltage"
        self.amps_by_voltage = by_voltage and old_library and resistance_ohm > 0
        in_amps = self.amps_by_voltage or not by_voltage
        if in_amps:
            self._max_target = min(self._max_target, limit_a, limit_v / resistance_ohm if resistance_ohm else inf)
        else:
            self._max_target = min(self._max_target, limit_v)
        if not by_voltage:
            self._lower_limit("LC", limit_a, self._max_target)
        elif in_amps:  # The library turns the target into volts, and adds the back-EMF.
            moving_v = back_emf_v(_FASTEST_M_S / self._radius_m, self._read_number("K"))
            self._lower_limit("LU", limit_v, self._max_target * resistance_ohm + moving_v)
        else:
            self._lower_limit("LU", limit_v, self._max_target)
        self.max_force_n = self._max_target * self._newtons
        self.firmware = f"SimpleFOC {'2.3' if old_library else '2.4'}, targets in {'amps' if in_amps else 'volts'}"

    def _lower_limit(self, name: str, own: float, needed: float) -> None:
        if needed < own:
            self._restoring = f"{self._letter}{name}{own:.4f}\n".encode()
            self._motor(name, f"{needed:.4f}", re.escape(f"{needed:.4f}"), "did not take a lower limit")

    def _read_number(self, name: str) -> float:
        """Replies have no checksum, so it is believed once two in a row agree."""
        last = self._motor(name, "", _NUMBER)
        for _ in range(4):
            reply = self._motor(name, "", _NUMBER)
            if reply == last:
                return float(reply)
            last = reply
        raise DeviceError(f"{self.port.name}: the answers to {self._letter}{name} keep changing; check the cable")

    def _motor(self, name: str, argument: str, reply: str, problem: str = _BARE) -> str:
        """Sends one of the motor's commands, and returns the value in its reply."""
        start = self._letter + name
        line = self._expect(start + argument, f"{start}({reply})", problem.format(letter=self._letter))
        return line.removeprefix(start)

    def _expect(self, command: str, reply: str, problem: str) -> str:
        def found(data: bytes) -> str | None:
            return next((line for line in whole_lines(data) if re.fullmatch(reply, line)), None)

        try:
            return self._ask(f"{command}\n".encode(), found, every_s=0.25, for_s=0.75)
        except DeviceError as error:
            raise error if self.unplugged else DeviceError(f"{self.port.name}: the sketch {problem}") from None

    def _reading(self, line: str) -> tuple[Vec, int] | None:
        found = _MONITOR.fullmatch(line)
        if not found:
            return None
        position_m = float(found[1]) * self._radius_m
        return ((position_m, 0.0, 0.0), 0) if isfinite(position_m) else None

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
    return [line[1] for line in whole_lines(data) if re.match(r"\?[A-Za-z]:", line)] or None
