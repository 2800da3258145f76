"""Notices each time that the true contact force passes the limit, for the recording."""

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S

_MARGIN = 1.05  # A force that is held at the limit wavers by less.
_OVER_AFTER_S = 0.5


class OverloadWatch(Record):
    active: bool
    limit_n: float
    peak_n: float
    above_s: float
    below_s: float
    deflection_m: float  # The breakaway mount's largest.

    @kernel
    def step(self, force_n: float, deflection_m: float, limit_n: float) -> bool:
        """Returns whether an overload has just begun or ended."""
        above = force_n > _MARGIN * limit_n
        was_active = self.active
        if above and not was_active:
            self.limit_n = limit_n
            self.peak_n = self.above_s = self.deflection_m = 0.0
        self.below_s = 0.0 if above else self.below_s + TICK_S
        self.active = above or (was_active and self.below_s < _OVER_AFTER_S)
        if above:
            self.above_s += TICK_S
            self.peak_n = max(self.peak_n, force_n)
            self.deflection_m = max(self.deflection_m, deflection_m)
        return self.active != was_active

    def describe(self) -> str:
        if self.active:
            return f"the contact force passed its limit of {self.limit_n:g} N"
        text = (
            f"the contact force peaked at {self.peak_n:.1f} N, and was over the limit for {1000 * self.above_s:.0f} ms"
        )
        return text + (f"; the tool mount gave {1000 * self.deflection_m:.1f} mm" if self.deflection_m else "")
