"""Any sketch that prints numbers, and perhaps takes a force. Tried only on the emulator."""

from collections import Counter
from collections.abc import Sequence

from drivers.base import DeviceError, Sample, Vec, padded
from drivers.line_format import FULL_TURN, Field, Line, force_text, metres_per_unit, parse
from drivers.port import Port
from drivers.serial_driver import BOOT_S
from drivers.streamed import StreamDriver, whole_lines
from drivers.wrapping import StepDetector, TurnCounter, counter_period

_LINES_ALIKE = 5
_LINES_COMPARED = 30
_BANNER_PAUSE_S = 2.0  # Sketches often pause after their banner.
_BUTTON_BITS = 0b111
_REACH_M = 5.0


def _usual_line(texts: Sequence[str], fields: Sequence[Field]) -> Line | None:
    """Of the lines that have these fields, once enough are alike to be no banner or menu."""
    lines = [line for line in map(parse, texts) if line.pick(fields) is not None]
    shapes = Counter(line.shape for line in lines)
    needed = max([*shapes.values(), _LINES_ALIKE])
    return next((line for line in reversed(lines) if shapes[line.shape] >= needed), None)


class Lines(StreamDriver):
    """Its options are the scenario's `master.lines` keys, which docs/reference.md describes."""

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
        self._turns = TurnCounter(self.axes, FULL_TURN.get(units, 0.0) if wrap is None else wrap)
        self._may_overflow = units == "counts" and wrap is None
        self._steps = StepDetector()
        self._newest: list[float] = []
        self._trusted: list[float] = []
        self._force_command = force_command
        self._force_per_newton = force_per_newton
        self._force_decimals = force_decimals
        self.protocol = f"a line format with the fields {', '.join(map(str, self._fields))}"
        if not force_command:
            self.max_force_n = 0.0
        for name in "xyz"[self.axes :]:
            if f"{{{name}}}" in force_command:
                raise DeviceError(f"the force command has {{{name}}}, but only {self.axes} of the fields are chosen")
        super().__init__(port, baud)

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        if self.max_force_n:  # A sketch that takes no force is sent nothing at all.
            super().write(t_s, force_n, armed)

    def _connect(self) -> None:
        super()._connect()

        def usual_line(data: bytes) -> Line | None:
            return _usual_line(whole_lines(data)[-_LINES_COMPARED:], self._fields)

        wait_s = BOOT_S + _BANNER_PAUSE_S
        line = self._ask(b"", usual_line, every_s=wait_s, for_s=wait_s)
        self._shape = line.shape
        furthest = max((line.pick(self._fields) or [])[: self.axes], key=abs)
        if self._units in ("m", "cm", "mm") and abs(furthest) * self._scale_m > _REACH_M:
            raise DeviceError(f"{self.port.name}: a position of {furthest:g} {self._units} is unlikely; set the units")

    def _reading(self, line: str) -> tuple[Vec, int] | None:
        parsed = parse(line)
        values = parsed.pick(self._fields)
        if parsed.shape != self._shape or values is None:
            return None
        buttons = int(values[-1]) & _BUTTON_BITS if len(values) > self.axes else 0
        self._newest = values[: self.axes]
        return self._position_m(self._newest), buttons

    def _position_m(self, readings: Sequence[float]) -> Vec:
        return padded([value * self._scale_m for value in self._turns.unwrapped(readings)])

    def _screened(self, t_s: float, position_m: Vec, buttons: int = 0) -> Sample | None:
        """A lasting step would pass for motion as soon as a hand could have gone that far."""
        self._steps.observe(t_s, position_m, self.jumps.scale)
        if self._steps.stepped and self._may_overflow:
            period = counter_period(*self._widest_step())
            if period:
                self._turns.period = period
                self._may_overflow = False
                self._steps = StepDetector()
                position_m = self._position_m(self._newest)
        sample = super()._screened(t_s, position_m, buttons)
        if sample is None:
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
        if not self._force_command:
            return ""
        return force_text(self._force_command, force_n, self._force_per_newton, self._force_decimals)
