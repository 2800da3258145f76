"""A straight line through the last seconds of force against depth, for a surface that no linear spring fits."""

from math import sqrt

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import Vec, clamp, dot, sub

_MEMORY_S = 3.0
_LEAST_FIT = 0.7  # R². Foam and tissue pass it. Under a steady force, a hard surface that moves does not.
_KEPT_FIT = 0.5  # Once it fits, so that the estimate does not flicker.
_LEAST_SPREAD_N = 0.5
_RECENT_S = 0.1
_LEAST_CHANGE = 0.1  # Of the recent force. A steady force says nothing new about the line.
_LEAST_CHANGING_S = 0.25  # One impact, with its bounce, is too little to go by.


class Secant(Record):
    """Least squares with forgetting: K = cov(F, δ) / var(δ)."""

    fits: bool  # Force has risen and fallen with depth.
    samples: int
    position_m: Vec
    depth_m: float
    mean_m: float
    mean_n: float
    variance_m2: float
    variance_n2: float
    covariance_n_m: float
    recent_n: float
    changing_s: float  # Counts up while the force changes, and down while it is steady.

    @kernel
    def update(self, position_m: Vec, force_n: Vec, normal: Vec) -> None:
        if self.samples:
            self.depth_m += dot(sub(self.position_m, position_m), normal)
        self.position_m = position_m
        self.samples += 1
        share = max(1 / self.samples, TICK_S / _MEMORY_S)
        deeper_m = self.depth_m - self.mean_m
        pressing_n = dot(force_n, normal)
        harder_n = pressing_n - self.mean_n
        self.mean_m += share * deeper_m
        self.mean_n += share * harder_n
        self.variance_m2 = (1 - share) * (self.variance_m2 + share * deeper_m**2)
        self.variance_n2 = (1 - share) * (self.variance_n2 + share * harder_n**2)
        self.covariance_n_m = (1 - share) * (self.covariance_n_m + share * deeper_m * harder_n)
        needed = _KEPT_FIT if self.fits else _LEAST_FIT
        correlated = self.covariance_n_m > sqrt(needed * self.variance_m2 * self.variance_n2)
        worked = self._worked(pressing_n)
        self.fits = correlated and worked and self.variance_n2 > _LEAST_SPREAD_N**2

    @kernel
    def _worked(self, pressing_n: float) -> bool:
        """Whether the force has been changing for most of the last while."""
        self.recent_n += (pressing_n - self.recent_n) * TICK_S / _RECENT_S
        changing = abs(pressing_n - self.recent_n) > _LEAST_CHANGE * self.recent_n
        self.changing_s = clamp(self.changing_s + (TICK_S if changing else -TICK_S), 0.0, _MEMORY_S)
        return self.changing_s > _LEAST_CHANGING_S

    @kernel
    def stiffness_n_m(self) -> float:
        return self.covariance_n_m / self.variance_m2
