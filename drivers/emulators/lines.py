"""A sketch in the manner of the Hapkit course's: a banner, then labelled millimetres. It has no watchdog."""

from drivers.base import Device, padded
from drivers.emulators.base import Emulator, Metronome
from drivers.line_format import parse
from drivers.streamed import LineSplitter

_PERIOD_S = 0.001
_BANNER = b"Emulated sketch, version 1.0\r\nSend F and newtons for each axis\r\n"


class LinesEmulator(Emulator):
    poll_s = _PERIOD_S / 4

    def __init__(self, hand: Device, axes: int = 1) -> None:
        super().__init__(hand)
        self._names = "xyz"[:axes]
        command = "F" + ",".join(f"{{{name}}}" for name in self._names)
        self.driver_options = {"fields": list(self._names), "units": "mm", "force_command": command}
        self._lines = LineSplitter()
        self._metronome = Metronome()
        self._banner = _BANNER

    def receive(self, t_s: float, data: bytes) -> bytes:
        for line in self._lines.feed(data):
            force_n = parse(line).pick(range(1, len(self._names) + 1))
            if line.startswith("F") and force_n:
                self._push(t_s, padded(force_n))
        if not self._metronome.due(t_s, _PERIOD_S):
            return b""
        pairs = zip(self._names, self._sense(t_s).position_m, strict=False)
        banner = self._banner
        self._banner = b""
        return banner + "\t".join(f"{name}: {1000 * value_m:.3f}" for name, value_m in pairs).encode() + b"\r\n"
