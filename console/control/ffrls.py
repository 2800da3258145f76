"""Recursive least squares with forgetting, for the stiffness K in F = K δ."""

from console.core.compiled import Record, kernel

FORGETTING = 0.975


class Ffrls(Record):
    stiffness: float
    covariance: float
    largest_covariance: float  # It would grow without end while δ is near zero.

    @kernel
    def restart(self, stiffness: float, covariance: float) -> None:
        self.stiffness, self.covariance, self.largest_covariance = stiffness, covariance, covariance

    @kernel
    def settle(self, depth: float) -> None:
        """As if it had long been at this depth."""
        self.covariance = min((1 - FORGETTING) / (depth * depth), self.largest_covariance)

    @kernel
    def update(self, depth: float, force: float) -> None:
        gain = self.covariance * depth / (FORGETTING + depth * self.covariance * depth)
        self.stiffness += gain * (force - self.stiffness * depth)
        self.covariance = min((1 - gain * depth) * self.covariance / FORGETTING, self.largest_covariance)
