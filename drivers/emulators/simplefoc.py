"""A SimpleFOC sketch with M bound to its motor. Like many of the examples, it starts enabled, in angle mode."""

import re

from drivers.base import Device
from drivers.emulators.base import KNOB_RADIUS_M, Emulator, Metronome
from drivers.emulators.uart import Uart
from drivers.simplefoc import TORQUE_TYPES, back_emf_v
from drivers.streamed import LineSplitter

TORQUE_PER_TARGET_NM = 0.03
_MODES = ("torque", "vel", "angle")
_TORQUE_TYPES = {"2.3": [*TORQUE_TYPES.values()], "2.4": [*TORQUE_TYPES.values(), "est. curr"]}
_COMMAND = re.compile(r"([@#?]|M[ECTRK]|ML[UC]|MM[SD#]|M)([-+]?\d+\.?\d*)?")
# Kinds of reply, as @ sets them.
_SILENT = 0
_LABELLED = 2
_PREFIXED = 3


class SimpleFocEmulator(Emulator):
    """It makes force only in torque mode."""

    poll_s = 0.00025
    driver_options = {"torque_per_target_nm": TORQUE_PER_TARGET_NM}  # noqa: RUF012

    def __init__(
        self,
        hand: Device,
        library: str = "2.4",
        resistance_ohm: float = 0.0,
        kv_rpm_v: float = 0.0,
        baud: int | None = None,
        loop_s: float = 0.0001,
        monitor_chars: tuple[str, str, str] = ("", "\t", ""),
    ) -> None:
        """`monitor_chars` are a monitor line's start, separator and end. Zero leaves a motor constant unset."""
        super().__init__(hand)
        self.values = {"@": _LABELLED, "#": 3, "MMD": 100, "MM#": 4, "M": 0.0, "ME": 1, "MC": 2, "MT": 0}
        self.values |= {"MLU": 12.0, "MLC": 2.0, "MR": resistance_ohm, "MK": kv_rpm_v}
        self._library = library
        self._loop_s = loop_s
        self._monitor_chars = monitor_chars
        self._mask = "1100011"
        self._velocity_rad_s = 0.0
        self._unread = b""
        self.uart = Uart(baud)
        self._lines = LineSplitter()
        self._metronome = Metronome()

    def receive(self, t_s: float, data: bytes) -> bytes:
        self._unread += data
        sent = self.uart.sent(t_s)
        if not self.uart.full:
            self._run_commands(t_s)
            self._monitor(t_s)
        return sent + self.uart.sent(t_s)

    def _run_commands(self, t_s: float) -> None:
        lines = self._lines.feed(self._unread)
        self._unread = b""
        for found in filter(None, map(_COMMAND.fullmatch, lines)):
            name, argument = found.groups()
            reply = self._obey(name, argument)
            if self.values["@"] == _PREFIXED:
                reply = name.replace("M#", "M") + reply  # Of a subcommand, only letters are repeated.
            elif self.values["@"] == _LABELLED and name != "?":
                reply = f"Reply: {reply}"
            if self.values["@"] != _SILENT:
                self.uart.print(t_s, reply)
            self._push(t_s, (self._effort() * TORQUE_PER_TARGET_NM / KNOB_RADIUS_M, 0.0, 0.0))

    def _monitor(self, t_s: float) -> None:
        values = self.values
        if values["MMD"] and self._metronome.due(t_s, values["MMD"] * self._loop_s):
            sample = self._sense(t_s)
            self._velocity_rad_s = sample.velocity_m_s[0] / KNOB_RADIUS_M
            shown = (values["M"], 0, 0, 0, 0, self._velocity_rad_s, sample.position_m[0] / KNOB_RADIUS_M)
            chosen = (value for value, bit in zip(shown, self._mask, strict=False) if bit == "1")
            start, separator, end = self._monitor_chars
            self.uart.print(t_s, start + separator.join(f"{value:.{values['MM#']:.0f}f}" for value in chosen) + end)

    def _effort(self) -> float:
        """What the motor really gets, in the target's unit."""
        values = self.values
        target = values["M"]
        resistance_ohm = values["MR"]
        by_voltage = not values["MT"]
        if not values["ME"] or values["MC"]:
            return 0.0
        if by_voltage and not (self._library == "2.3" and resistance_ohm):
            return _clipped(target, values["MLU"])
        if not by_voltage and self._library == "2.4":  # 2.3 holds no torque target to its current limit.
            target = _clipped(target, values["MLC"])
        if not resistance_ohm:
            return target
        moving_v = back_emf_v(self._velocity_rad_s, values["MK"])
        return (_clipped(target * resistance_ohm + moving_v, values["MLU"]) - moving_v) / resistance_ohm

    def _obey(self, name: str, argument: str | None) -> str:
        values = self.values
        torque_types = _TORQUE_TYPES[self._library]
        if name == "?":
            return "M:motor"
        if name == "MMS":
            self._mask = argument or self._mask
            return self._mask
        choices = {"MC": _MODES, "MT": torque_types}.get(name)
        if argument and (choices is None or 0 <= float(argument) < len(choices)):
            values[name] = float(argument)
        value = values[name]
        if choices:
            return choices[int(value)]
        if name == "@":
            return "machine" if value == _PREFIXED else "on!"
        if name in ("M", "MLU", "MLC") or (name in ("MR", "MK") and value):
            return f"{value:.{values['#']:.0f}f}"
        return f"{value:.0f}"


def _clipped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
