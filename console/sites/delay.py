"""The master site's forecast of the round trip, and the jitter buffer that follows from it."""

from math import inf, sqrt

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import clamp
from console.sites.deferred import Deferred

_EVERY_S = 0.05
_SMOOTHING_S = 0.03
_JITTER_BINS = 20
_BUFFER_RISE = 0.5  # Seconds a second.
_BUFFER_FALL = 0.03  # A quick fall would hurry the robot.
_LONGEST_MARGIN_S = 1.0


class DelayOutlook(Record):
    """Round trips here are the network's own, without the time that packets waited in a jitter buffer."""

    active: bool
    buffered: bool
    sigmas: float
    count: int
    sum_s: float
    square_sum_s2: float
    waited_s: float
    observed_s: float
    jitter_s2: float
    forecast_from_s: float
    mean_s: float
    std_s: float
    expected_s: float  # Smoothed, and with the waiting.
    rate: float  # How fast the one-way delay is expected to rise.
    buffer_s: float  # What both directions together are padded to.

    def consult(self, predictor: Deferred, t_s: float) -> None:
        """Twenty times a second, it passes on the mean of the measurements. Each answer is for a command sent then."""
        if t_s - self.observed_s > _EVERY_S - 1e-7 and self.count:
            if self.observed_s:  # Before that, the sums are from whenever the run began.
                predictor.observe(t_s, mean_s := self.sum_s / self.count)
                self.jitter_s2 += (
                    max(self.square_sum_s2 / self.count - mean_s**2, 0.0) - self.jitter_s2
                ) / _JITTER_BINS
            self.observed_s = t_s
            self.count = 0
            self.sum_s = 0.0
            self.square_sum_s2 = 0.0
        if (table := predictor.table).t_s in (inf, self.forecast_from_s):
            return
        self.forecast_from_s = table.t_s
        newest_s = table.position.item()
        mean, std = predictor.predict(t_s + newest_s)
        self.mean_s = max(mean.item(), 0.0)
        self.std_s = sqrt(std.item() ** 2 + self.jitter_s2)
        self.rate = (self.mean_s - newest_s) / 2 / max(newest_s, _EVERY_S)
        if not self.active:
            self.active = True
            self.expected_s = self.mean_s + self.waited_s

    @kernel
    def measure(self, round_trip_s: float, waited_s: float) -> None:
        self.count += 1
        self.sum_s += round_trip_s - waited_s
        self.square_sum_s2 += (round_trip_s - waited_s) ** 2
        self.waited_s += (waited_s - self.waited_s) * 0.05

    @kernel
    def step(self, measured_s: float) -> float:
        """The round trip that a command sent now will have."""
        if not self.active:
            return measured_s
        wanted_s = self.mean_s + self.waited_s
        if self.buffered:
            # Each direction has half of the variance, and needs its own margin.
            padded_s = self.mean_s + min(sqrt(2) * self.sigmas * self.std_s, _LONGEST_MARGIN_S)
            change_s = clamp(padded_s - self.buffer_s, -_BUFFER_FALL * TICK_S, _BUFFER_RISE * TICK_S)
            self.buffer_s = self.buffer_s + change_s if self.buffer_s else self.mean_s
            wanted_s = max(wanted_s, self.buffer_s)
        else:
            self.buffer_s = 0.0
        self.expected_s += (wanted_s - self.expected_s) * TICK_S / _SMOOTHING_S
        return self.expected_s
