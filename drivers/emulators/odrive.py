"""Axis 0 of an ODrive with firmware 0.5. Its watchdog is off until the host switches it on."""

from math import inf, pi

from drivers.base import Device
from drivers.emulators.base import KNOB_RADIUS_M, Emulator
from drivers.odrive import CLOSED_LOOP, IDLE, SPEED_LIMITER, framed, unframed
from drivers.streamed import LineSplitter

CONTROLLER_FAILED = 0x200
WATCHDOG_EXPIRED = 0x800
_TURN_M = 2 * pi * KNOB_RADIUS_M


class OdriveEmulator(Emulator):
    def __init__(
        self, hand: Device, firmware: str = "0.5.6", from_source: bool = False, vel_limit_turns_s: float = 20.0
    ) -> None:
        """Settings are the factory's, but for a speed limit that suits a knob. A new board's is 2 turns a second."""
        super().__init__(hand)
        self._firmware = firmware
        self._about = ["Hardware version: 3.6-24V", f"Firmware version: {'0.0.0' if from_source else firmware}"]
        self._velocity_turns_s = 0.0
        self.values: dict[str, float] = {
            "current_state": IDLE,
            "error": 0,
            "config.watchdog_timeout": 0.0,
            "config.enable_watchdog": 0,
            "controller.config.control_mode": 3,
            "controller.config.input_mode": 1,
            "controller.config.vel_limit": float(vel_limit_turns_s),
            "controller.config.vel_limit_tolerance": 1.2,
            "controller.config.vel_gain": 1 / 6,
            "motor.config.current_lim": 10.0,
            "motor.config.torque_constant": 0.04,
            "motor.config.torque_lim": inf,
        }
        self._limiter = SPEED_LIMITER.replace("torque", "current") if firmware == "0.5.1" else SPEED_LIMITER
        self.values[self._limiter] = 1
        self._lines = LineSplitter()
        self._fed_s = 0.0
        self._torque_nm = 0.0

    def receive(self, t_s: float, data: bytes) -> bytes:
        values = self.values
        reply = b""
        if values["config.enable_watchdog"] and t_s - self._fed_s > values["config.watchdog_timeout"]:
            values["error"] = WATCHDOG_EXPIRED
            values["current_state"] = IDLE
            self._drive(t_s)
        for line in self._lines.feed(data.replace(b"!", b"\n")):
            text = line.partition(";")[0]
            has_checksum = "*" in text
            command = unframed(text) if has_checksum else text
            words = (command or "").split()
            if not words:
                continue
            try:
                answers = self._obey(t_s, *words)
            except (ValueError, IndexError):
                answers = ["invalid command format"]
            for answer in answers:
                if has_checksum:
                    reply += framed(answer)[:-1] + (b"" if self._firmware == "0.5.2" else b"\r\n")
                else:
                    reply += answer.encode() + b"\r\n"
        return reply

    def _obey(self, t_s: float, command: str, *words: str) -> list[str]:
        values = self.values
        if command in ("c", "f", "u") and int(words[0]) != 0:
            return [f"invalid motor {words[0]}"]
        if command == "f":
            sample = self._sense(t_s)
            self._velocity_turns_s = sample.velocity_m_s[0] / _TURN_M
            self._drive(t_s)
            return [f"{sample.position_m[0] / _TURN_M:f} {self._velocity_turns_s:f}"]
        if command == "i":
            return [*self._about, f"Serial number: EMULATOR{self._hand.serial_number}"]
        if command in ("r", "w"):
            return self._property(t_s, words[0].removeprefix("axis0."), float(words[1]) if command == "w" else None)
        if command not in ("c", "u", "sc"):
            return ["unknown command"]
        if command != "sc":
            self._fed_s = t_s
        elif self._firmware != "0.5.1":
            values["error"] = 0
        if command == "c":
            self._torque_nm = float(words[1])
            values["controller.config.control_mode"] = 1
            self._drive(t_s)
        return []

    def _property(self, t_s: float, name: str, value: float | None) -> list[str]:
        values = self.values
        if name == "requested_state" and value is not None:
            if self._firmware == "0.5.3":
                return ["not implemented"]
            values["current_state"] = CLOSED_LOOP if value == CLOSED_LOOP and not values["error"] else IDLE
            self._drive(t_s)
        elif name not in values:
            return ["invalid property"]
        elif value is None:
            return [f"{values[name]:f}"[:9] if isinstance(values[name], float) else str(values[name])]
        else:
            values[name] = type(values[name])(value)
        return []

    def _drive(self, t_s: float) -> None:
        values = self.values
        fastest_turns_s = values["controller.config.vel_limit"] * values["controller.config.vel_limit_tolerance"]
        if values["current_state"] == CLOSED_LOOP and abs(self._velocity_turns_s) > fastest_turns_s:
            values["error"] = CONTROLLER_FAILED
            values["current_state"] = IDLE
        torque_nm = self._limited_nm() if values["current_state"] == CLOSED_LOOP else 0.0
        self._push(t_s, (torque_nm / KNOB_RADIUS_M, 0.0, 0.0))

    def _limited_nm(self) -> float:
        values = self.values
        torque_nm = self._torque_nm
        if values[self._limiter]:  # The torque that a velocity loop would give at either end of the allowed speeds.
            limit_turns_s = values["controller.config.vel_limit"]
            gain = values["controller.config.vel_gain"]
            least_nm = (-limit_turns_s - self._velocity_turns_s) * gain
            most_nm = (limit_turns_s - self._velocity_turns_s) * gain
            torque_nm = min(max(torque_nm, least_nm), most_nm)
        by_current_nm = values["motor.config.current_lim"] * values["motor.config.torque_constant"]
        limit_nm = min(by_current_nm, values["motor.config.torque_lim"])
        return min(max(torque_nm, -limit_nm), limit_nm)
