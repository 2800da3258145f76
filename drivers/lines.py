"""Any sketch that prints numbers, and perhaps takes a force. Tried only on the emulator."""

from collections import Counter
from collections.abc import Sequence

from drivers.base import DeviceError, Vec, padded
from drivers.line_format import Field, Line, force_text, metres_per_unit, parse
from drivers.port import Port
from drivers.serial_driver import BOOT_S
from drivers.streamed import StreamDriver, whole_lines

_LINES_ALIKE = 5
_REACH_M = 5.0


def _usual_line(texts: Sequence[str], fields: Sequence[Field]) -> Line | None:
    """Of the lines that have these fields, once enough are alike to be no banner or menu."""
    lines = [line for line in map(parse, texts) if line.pick(fields) is not None]
    shapes = Counter(line.shape for line in lines)
    return next((line for line in reversed(lines) if shapes[line.shape] >= max(*shapes.values(), _LINES_ALIKE)), None)


class Lines(StreamDriver):
    def __init__(
        self,
        port: Port | str,
        baud: int | None = None,
        fields: Sequence[Field] = (1,),
        units: str = "m",
        radius_mm: float = 20.0,
        buttons: Field | None = None,
        force_command: str = "",
        force_per_newton: float = 1.0,
        force_decimals: int = 3,
    ) -> None:
        self.axes, self._units, self._scale_m = len(fields), units, metres_per_unit(units, radius_mm)
        self._fields = [*fields] if buttons is None else [*fields, buttons]
        self._force = (force_command, force_per_newton, force_decimals)
        self.protocol = f"a line format with the fields {', '.join(map(str, self._fields))}"
        if not force_command:
            self.max_force_n = 0.0
        elif spare := [name for name in "xyz"[self.axes :] if f"{{{name}}}" in force_command]:
            raise DeviceError(f"the force command has {{{spare[0]}}}, but only {self.axes} of the fields are chosen")
        super().__init__(port, baud)

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        if self.max_force_n:  # A sketch that takes no force is sent nothing at all.
            super().write(t_s, force_n, armed)

    def _connect(self) -> None:
        super()._connect()
        wait_s = BOOT_S + 2  # Sketches often pause after their banner.
        line = self._ask(b"", lambda data: _usual_line(whole_lines(data)[-30:], self._fields), wait_s, wait_s)
        self._shape = line.shape
        furthest = max((line.pick(self._fields) or [])[: self.axes], key=abs)
        if self._units in ("m", "cm", "mm") and abs(furthest) * self._scale_m > _REACH_M:
            raise DeviceError(f"{self.port.name}: a position of {furthest:g} {self._units} is unlikely; set the units")

    def _reading(self, line: str) -> tuple[Vec, int] | None:
        parsed = parse(line)
        if parsed.shape != self._shape or (values := parsed.pick(self._fields)) is None:
            return None
        buttons = int(values[-1]) & 0b111 if len(values) > self.axes else 0
        return padded([value * self._scale_m for value in values[: self.axes]]), buttons

    def _text(self, force_n: Vec, armed: bool) -> str:
        command, per_newton, decimals = self._force
        return force_text(command, force_n, per_newton, decimals) if command else ""
