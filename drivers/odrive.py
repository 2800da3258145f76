"""A knob on an ODrive with firmware 0.5, through its ASCII protocol. Tried only on the emulator."""

import re
from functools import reduce
from math import inf, pi
from operator import xor

from drivers.base import DeviceError, ForceCut, Vec
from drivers.polled import PolledDriver
from drivers.port import Port
from drivers.ports import printable
from drivers.streamed import LineSplitter, whole_lines

IDLE, CLOSED_LOOP = 1, 8
_TORQUE_CONTROL = _PASSTHROUGH = 1
_WATCHDOG_MS = 50
_ENTERING_S = 0.05  # For the axis to reach closed-loop control.
_STATE_EVERY_S = 0.01
_FEEDBACK = re.compile(r"(-?\d+\.\d+) -?\d+\.\d+")


def framed(*commands: str) -> bytes:
    return "".join(f"{command}*{reduce(xor, command.encode())}\n" for command in commands).encode()


def unframed(line: str) -> str | None:
    """None if its checksum is wrong or missing."""
    text, _, checksum = line.rpartition("*")
    return text if text and checksum == str(reduce(xor, text.encode())) else None


class Odrive(PolledDriver):
    """Nothing is saved on the board, so a power cycle restores its settings."""

    axes = 1
    protocol = "ODrive's ASCII protocol"
    watchdog_ms = _WATCHDOG_MS
    padding = b"\n"

    def __init__(self, port: Port | str, baud: int | None = None, axis: int = 0, radius_mm: float = 20.0) -> None:
        self._number, self._axis, self._radius_m = axis, f"axis{axis}", radius_mm / 1000
        self._lines = LineSplitter()
        self._state_due_s, self._asking_state = inf, False
        super().__init__(port, baud)

    def _connect(self) -> None:
        about = self._ask(framed("i"), _about)
        self.firmware, self.serial_number = about.get("Firmware version", ""), about["Serial number"]
        if not self.firmware.startswith(("0.5.", "0.0.")):  # A build from source calls itself 0.0.0.
            raise DeviceError(f"{self.port.name}: its firmware is {self.firmware}; this driver knows only 0.5")
        self.port.write(framed(f"w {self._axis}.requested_state {IDLE}", f"c {self._number} 0"))
        self._set("controller.config.input_mode", _PASSTHROUGH)
        self._set("controller.config.control_mode", _TORQUE_CONTROL)
        self._set("config.watchdog_timeout", _WATCHDOG_MS / 1000)
        self.port.write(framed(f"u {self._number}"))
        self._set("config.enable_watchdog", 1)

    def _set(self, name: str, value: float) -> None:
        """The board drops a damaged line in silence, so each value is read back."""
        name = f"{self._axis}.{name}"
        reply = self._ask(framed(f"w {name} {value}", f"r {name}"), _first_reply, for_s=1.0)
        if not re.fullmatch(r"\d+\.?\d*", reply) or abs(float(reply) - value) > 1e-4:
            raise DeviceError(f"{self.port.name}: cannot set {name} to {value}: the ODrive answers {reply!r}")

    def _positions(self, data: bytes) -> list[Vec | None]:
        positions_m: list[Vec | None] = []
        for line in self._lines.feed(data):
            text = unframed(line)
            if text is None:
                self.traffic.fault("damaged", line)
                positions_m += [None] * (" " in line)
            elif found := _FEEDBACK.fullmatch(text):
                positions_m.append((float(found[1]) * 2 * pi * self._radius_m, 0.0, 0.0))
            elif not text.isdecimal():
                self.traffic.fault("skipped", line)
            elif self._asking_state and int(text) != CLOSED_LOOP:
                raise ForceCut(
                    f"the ODrive is not in closed-loop control: its watchdog or {self._axis}.error stopped it"
                )
        return positions_m

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        if armed != self._armed:
            self._state_due_s, self._asking_state = t_s + _ENTERING_S if armed else inf, False
        super().write(t_s, force_n, armed)
        if t_s >= self._state_due_s and t_s == self.sent_s:
            self._state_due_s, self._asking_state = t_s + _STATE_EVERY_S, True
            self.port.write(framed(f"r {self._axis}.current_state"))

    def _command(self, force_n: Vec, armed: bool) -> bytes:
        """`c` feeds the watchdog. Errors are cleared only by arming, so a trip lasts until then."""
        commands = [f"c {self._number} {force_n[0] * self._radius_m:z.6f}", f"f {self._number}"]
        if armed != self._armed:
            state = f"w {self._axis}.requested_state"
            commands[1:1] = ["sc", f"{state} {CLOSED_LOOP}"] if armed else [f"{state} {IDLE}"]
        return framed(*commands)

    def _parting(self) -> bytes:
        return framed(f"w {self._axis}.requested_state {IDLE}", f"c {self._number} 0")


def _replies(data: bytes) -> list[str]:
    return [printable(text) for line in whole_lines(data) if (text := unframed(line))]


def _first_reply(data: bytes) -> str | None:
    return next((reply for reply in _replies(data) if not _FEEDBACK.fullmatch(reply)), None)


def _about(data: bytes) -> dict[str, str] | None:
    about = dict(reply.partition(": ")[::2] for reply in _replies(data))
    return about if {"Firmware version", "Serial number"} <= about.keys() else None
