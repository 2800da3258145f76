"""Axis 0 of an ODrive with firmware 0.5. Its watchdog is off until the host switches it on."""

from math import pi

from drivers.base import Device
from drivers.emulators.base import KNOB_RADIUS_M, Emulator
from drivers.odrive import CLOSED_LOOP, IDLE, framed, unframed
from drivers.streamed import LineSplitter

WATCHDOG_EXPIRED = 0x800
_TURN_M = 2 * pi * KNOB_RADIUS_M
_ABOUT = ["Hardware version: 3.6-24V", "Firmware version: 0.5.6"]


class OdriveEmulator(Emulator):
    def __init__(self, hand: Device) -> None:
        super().__init__(hand)
        self.values: dict[str, float] = {
            "current_state": IDLE,
            "error": 0,
            "config.watchdog_timeout": 0.0,
            "config.enable_watchdog": 0,
            "controller.config.control_mode": 3,
            "controller.config.input_mode": 1,
        }
        self._lines, self._fed_s, self._torque_nm = LineSplitter(), 0.0, 0.0

    def receive(self, t_s: float, data: bytes) -> bytes:
        values, reply = self.values, b""
        if values["config.enable_watchdog"] and t_s - self._fed_s > values["config.watchdog_timeout"]:
            values["error"], values["current_state"] = WATCHDOG_EXPIRED, IDLE
            self._drive(t_s)
        for line in self._lines.feed(data.replace(b"!", b"\n")):
            text = line.partition(";")[0]
            if words := ((unframed(text) if "*" in text else text) or "").split():
                try:
                    answers = self._obey(t_s, *words)
                except (ValueError, IndexError):
                    answers = ["invalid command format"]
                for answer in answers:
                    reply += (framed(answer)[:-1] if "*" in text else answer.encode()) + b"\r\n"
        return reply

    def _obey(self, t_s: float, command: str, *words: str) -> list[str]:
        values = self.values
        if command in ("c", "f", "u") and int(words[0]) != 0:
            return [f"invalid motor {words[0]}"]
        if command == "f":
            position_m, velocity_m_s, *_ = self._sense(t_s)
            return [f"{position_m[0] / _TURN_M:f} {velocity_m_s[0] / _TURN_M:f}"]
        if command == "i":
            return [*_ABOUT, f"Serial number: EMULATOR{self._hand.serial_number}"]
        if command in ("r", "w"):
            return self._property(t_s, words[0].removeprefix("axis0."), float(words[1]) if command == "w" else None)
        if command not in ("c", "u", "sc"):
            return ["unknown command"]
        if command == "sc":
            values["error"] = 0
        else:
            self._fed_s = t_s
        if command == "c":
            self._torque_nm, values["controller.config.control_mode"] = float(words[1]), 1
            self._drive(t_s)
        return []

    def _property(self, t_s: float, name: str, value: float | None) -> list[str]:
        values = self.values
        if name == "requested_state" and value is not None:
            values["current_state"] = CLOSED_LOOP if value == CLOSED_LOOP and not values["error"] else IDLE
            self._drive(t_s)
        elif name not in values:
            return ["invalid property"]
        elif value is None:
            return [f"{values[name]:f}"[:9] if name.endswith("timeout") else f"{values[name]:.0f}"]
        else:
            values[name] = value
        return []

    def _drive(self, t_s: float) -> None:
        on = self.values["current_state"] == CLOSED_LOOP
        self._push(t_s, (self._torque_nm / KNOB_RADIUS_M if on else 0.0, 0.0, 0.0))
