"""A SimpleFOC sketch with M bound to its motor. Like many of the examples, it starts enabled, in angle mode."""

import re

from drivers.base import Device
from drivers.emulators.base import KNOB_RADIUS_M, Emulator, Metronome
from drivers.simplefoc import TORQUE_TYPES
from drivers.streamed import LineSplitter

TORQUE_PER_TARGET_NM = 0.03
_LOOP_S = 0.0001
_MODES = ("torque", "vel", "angle")
_COMMAND = re.compile(r"(@|\?|M[ECT]|ML[UC]|MM[SD#]|M)([-+]?\d+\.?\d*)?")


class SimpleFocEmulator(Emulator):
    """It makes force only in torque mode."""

    poll_s = 0.00025
    driver_options = {"torque_per_target_nm": TORQUE_PER_TARGET_NM}  # noqa: RUF012

    def __init__(self, hand: Device) -> None:
        super().__init__(hand)
        self.values = {"@": 2.0, "M": 0.0, "ME": 1, "MC": 2, "MT": 0, "MLU": 12, "MLC": 2, "MMD": 100, "MM#": 4}
        self._mask, self._lines, self._metronome = "1100011", LineSplitter(), Metronome()

    def receive(self, t_s: float, data: bytes) -> bytes:
        values, lines = self.values, []
        for line in self._lines.feed(data):
            if found := _COMMAND.fullmatch(line):
                reply = self._obey(*found.groups())
                lines += [("Reply: " if values["@"] == 2 and line != "?" else "") + reply] * (values["@"] > 0)
                limit = values["MLC" if values["MT"] else "MLU"] * (values["ME"] and not values["MC"])
                self._push(t_s, (min(max(values["M"], -limit), limit) * TORQUE_PER_TARGET_NM / KNOB_RADIUS_M, 0.0, 0.0))
        if values["MMD"] and self._metronome.due(t_s, values["MMD"] * _LOOP_S):
            position_m, velocity_m_s, *_ = self._sense(t_s)
            shown = (values["M"], 0, 0, 0, 0, velocity_m_s[0] / KNOB_RADIUS_M, position_m[0] / KNOB_RADIUS_M)
            chosen = (value for value, bit in zip(shown, self._mask, strict=False) if bit == "1")
            lines.append("\t".join(f"{value:.{int(values['MM#'])}f}" for value in chosen))
        return "".join(f"{line}\r\n" for line in lines).encode()

    def _obey(self, name: str, argument: str | None) -> str:
        if name == "?":
            return "M:motor"
        if name == "MMS":
            self._mask = argument or self._mask
            return self._mask
        value = self.values[name] = float(argument) if argument else self.values[name]
        if name in ("MC", "MT"):
            return (_MODES if name == "MC" else list(TORQUE_TYPES.values()))[int(value) % 3]
        return "on!" if name == "@" else f"{value:.3f}" if name in ("M", "MLU", "MLC") else f"{value:.0f}"
