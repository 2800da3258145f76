"""A knob on an ODrive with firmware 0.5.4 to 0.5.6, through its ASCII protocol. Tried only on the emulator."""

import re
from functools import reduce
from math import inf, pi
from operator import xor

from drivers.base import DeviceError, ForceCut, Vec
from drivers.polled import PolledDriver
from drivers.port import Port
from drivers.ports import printable
from drivers.streamed import LineSplitter, whole_lines

IDLE = 1
CLOSED_LOOP = 8
_TORQUE_CONTROL = 1
_PASSTHROUGH = 1
_WATCHDOG_MS = 50
_ENTERING_S = 0.05  # For the axis to reach closed-loop control.
_STATE_EVERY_S = 0.01
SPEED_LIMITER = "controller.config.enable_torque_mode_vel_limit"
_FIRMWARES = "0.5.4 to 0.5.6"
_FROM_SOURCE = (0, 0, 0)  # What a build with no release tag calls itself.
_VERSION = re.compile(rb"(Firmware version: (\d{1,3})\.(\d{1,3})\.(\d{1,3}))\*(\d{1,3})\D")
_FEEDBACK = re.compile(r"(-?\d+\.\d+) -?\d+\.\d+")


def _checksum(data: bytes) -> int:
    return reduce(xor, data)


def framed(*commands: str) -> bytes:
    """A line for each command, with its checksum."""
    return "".join(f"{command}*{_checksum(command.encode())}\n" for command in commands).encode()


def unframed(line: str) -> str | None:
    """The line without its checksum. None if that is wrong or missing."""
    text, _, checksum = line.rpartition("*")
    return text if text and checksum == str(_checksum(text.encode())) else None


class Odrive(PolledDriver):
    """Nothing is saved on the board, so a power cycle restores its settings.

    The commands are `i` for identity, `r` and `w` to read and write a property, `c` for a torque in N·m, `f` for
    the position and velocity in turns, `u` to feed the watchdog, and `sc` to clear errors.
    """

    axes = 1
    protocol = f"the ASCII protocol of ODrive firmware {_FIRMWARES}"
    watchdog_ms = _WATCHDOG_MS
    padding = b"\n"

    def __init__(self, port: Port | str, baud: int | None = None, axis: int = 0, radius_mm: float = 20.0) -> None:
        self._number = axis
        self._axis = f"axis{axis}"
        self._radius_m = radius_mm / 1000
        self._lines = LineSplitter()
        self._state_due_s = inf
        self._asking_state = False
        super().__init__(port, baud)

    def _connect(self) -> None:
        about = self._ask(framed("i"), self._about, every_s=0.5)
        self.firmware = about["Firmware version"]
        self.serial_number = about["Serial number"]
        # A write is answered only if it fails, as this one does in 0.5.3.
        self._get("requested_state", f"w {self._axis}.requested_state {IDLE}", read="current_state")
        self.port.write(framed(f"c {self._number} 0"))
        limiter_was_on = self._get(SPEED_LIMITER)
        self._read_limits()
        self._set("controller.config.input_mode", _PASSTHROUGH)
        self._set("controller.config.control_mode", _TORQUE_CONTROL)
        self._set("config.watchdog_timeout", _WATCHDOG_MS / 1000)
        self.port.write(framed(f"u {self._number}"))
        self._set("config.enable_watchdog", 1)
        # The limiter changes the torque by itself: it brakes a fast knob past any force limit, and clips a push.
        if limiter_was_on:
            self._restoring = framed(f"w {self._axis}.{SPEED_LIMITER} 1")
            self._set(SPEED_LIMITER, 0)

    def _about(self, data: bytes) -> dict[str, str] | None:
        """The version is sought in the raw bytes, since 0.5.2 ends these replies with no newline."""
        found = _VERSION.search(data)
        if found and _checksum(found[1]) == int(found[5]):
            version = tuple(map(int, found.group(2, 3, 4)))
            if version != _FROM_SOURCE and not (0, 5, 4) <= version < (0, 6, 0):
                named = ".".join(map(str, version))
                raise DeviceError(f"{self.port.name}: its firmware is {named}; this driver needs {_FIRMWARES}")
        about = {}
        for reply in _replies(data):
            name, _, value = reply.partition(": ")
            about[name] = value
        return about if {"Firmware version", "Serial number"} <= about.keys() else None

    def _read_limits(self) -> None:
        """The torque that the board would clip in silence, and the speed at which it cuts the force."""
        by_current_nm = self._get("motor.config.current_lim") * self._get("motor.config.torque_constant")
        self.max_force_n = min(by_current_nm, self._get("motor.config.torque_lim")) / self._radius_m
        fastest_turns_s = self._get("controller.config.vel_limit") * self._get("controller.config.vel_limit_tolerance")
        self._fastest_m_s = fastest_turns_s * 2 * pi * self._radius_m

    def _set(self, name: str, value: float) -> None:
        """The board drops a damaged line in silence, so each value is read back."""
        kept = self._get(name, f"w {self._axis}.{name} {value}")
        if abs(kept - value) > 1e-4:
            raise DeviceError(f"{self.port.name}: cannot set {self._axis}.{name} to {value}: it stays at {kept:g}")

    def _get(self, name: str, *commands: str, read: str = "") -> float:
        """A property, after any commands. Replies are not labelled, so a late one must not be asked for again."""
        reply = self._ask(framed(*commands, f"r {self._axis}.{read or name}"), _first_reply, every_s=0.5, for_s=1.5)
        if not re.fullmatch(r"\d+\.?\d*|inf", reply):
            raise DeviceError(
                f"{self.port.name}: the ODrive answers {reply!r} for {self._axis}.{name};"
                f" this driver needs firmware {_FIRMWARES}"
            )
        return float(reply)

    def _positions(self, data: bytes) -> list[Vec | None]:
        positions_m: list[Vec | None] = []
        for line in self._lines.feed(data):
            text = unframed(line)
            if text is None:
                self.traffic.fault("damaged", line)
                if " " in line:  # Of the replies in the loop, only a position has a space.
                    positions_m.append(None)
            elif found := _FEEDBACK.fullmatch(text):
                positions_m.append((float(found[1]) * 2 * pi * self._radius_m, 0.0, 0.0))
            elif not text.isdecimal():
                self.traffic.fault("skipped", line)
            elif self._asking_state and int(text) != CLOSED_LOOP:
                raise ForceCut(
                    f"the ODrive is not in closed-loop control: its watchdog, a speed over {self._fastest_m_s:.2g} m/s"
                    f" (its vel_limit), or another {self._axis}.error stopped it"
                )
        return positions_m

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        if armed != self._armed:
            self._state_due_s = t_s + _ENTERING_S if armed else inf
            self._asking_state = False
        super().write(t_s, force_n, armed)
        if t_s >= self._state_due_s and t_s == self.sent_s:
            self._state_due_s = t_s + _STATE_EVERY_S
            self._asking_state = True
            self.port.write(framed(f"r {self._axis}.current_state"))

    def _command(self, force_n: Vec, armed: bool) -> bytes:
        """`c` feeds the watchdog. Errors are cleared only by arming, so a trip lasts until then."""
        torque = f"c {self._number} {force_n[0] * self._radius_m:z.6f}"
        feedback = f"f {self._number}"
        if armed == self._armed:
            return framed(torque, feedback)
        if armed:
            return framed(torque, "sc", f"w {self._axis}.requested_state {CLOSED_LOOP}", feedback)
        return framed(torque, f"w {self._axis}.requested_state {IDLE}", feedback)

    def _parting(self) -> bytes:
        return framed(f"w {self._axis}.requested_state {IDLE}", f"c {self._number} 0")


def _replies(data: bytes) -> list[str]:
    return [printable(text) for text in map(unframed, whole_lines(data)) if text]


def _first_reply(data: bytes) -> str | None:
    return next((reply for reply in _replies(data) if not _FEEDBACK.fullmatch(reply)), None)
