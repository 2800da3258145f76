"""Any sketch that prints numbers, and perhaps takes a force. Tried only on the emulator."""

from collections import Counter
from collections.abc import Sequence

from drivers.base import DeviceError, Sample, Vec, padded
from drivers.line_format import TURN, Field, Line, force_text, metres_per_unit, parse
from drivers.port import Port
from drivers.serial_driver import BOOT_S
from drivers.streamed import StreamDriver, whole_lines
from drivers.wrapping import StepDetector, TurnCounter, counter_period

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
        wrap: float | None = None,
    ) -> None:
        self.axes = len(fields)
        self._units = units
        self._scale_m = metres_per_unit(units, radius_mm)
        self._fields = [*fields] if buttons is None else [*fields, buttons]
        self._turns = TurnCounter(self.axes, TURN.get(units, 0.0) if wrap is None else wrap)
        self._may_overflow = units == "counts" and wrap is None
        self._steps = StepDetector()
        self._newest: list[float] = []
        self._trusted: list[float] = []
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
        self._newest = values[: self.axes]
        return self._position_m(self._newest), buttons

    def _position_m(self, readings: Sequence[float]) -> Vec:
        return padded([value * self._scale_m for value in self._turns.unwrapped(readings)])

    def _screened(self, t_s: float, position_m: Vec, buttons: int = 0) -> Sample | None:
        """A lasting step would pass for motion as soon as a hand could have gone that far."""
        self._steps.observe(t_s, position_m, self.jumps.scale)
        if self._steps.stepped and self._may_overflow and (period := counter_period(*self._widest_step())):
            self._turns.period = period
            self._may_overflow = False
            self._steps = StepDetector()
            position_m = self._position_m(self._newest)
        if (sample := super()._screened(t_s, position_m, buttons)) is None:
            return None
        before, after = self._widest_step()
        self._turns.trust(self._newest)
        self._trusted = self._newest
        if self._steps.stepped:
            self._steps = StepDetector()
            raise DeviceError(
                f"{self.port.name}: the reading jumped from {before:g} to {after:g} {self._units};"
                " if it wraps round, set master.lines.wrap"
            )
        return sample

    def _widest_step(self) -> tuple[float, float]:
        """From the last trusted reading to the newest, on the axis that moved most."""
        pairs = zip(self._trusted or self._newest, self._newest, strict=True)
        return max(pairs, key=lambda pair: abs(pair[1] - pair[0]))

    def _text(self, force_n: Vec, armed: bool) -> str:
        command, per_newton, decimals = self._force
        return force_text(command, force_n, per_newton, decimals) if command else ""
