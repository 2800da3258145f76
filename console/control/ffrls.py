"""The control paper's recursive least squares with forgetting, for the stiffness K (N/m) in F = K δ.

g = P δ / (λ + δ P δ)        K ← K + g (F − K δ)        P ← (1 − g δ) P / λ
"""

from console.core.compiled import Record, kernel

FORGETTING = 0.975


class Ffrls(Record):
    stiffness: float
    covariance: float
    largest_covariance: float  # It would grow without end while δ is near zero.

    @kernel
    def restart(self, stiffness: float, covariance: float) -> None:
        self.stiffness = stiffness
        self.covariance = self.largest_covariance = covariance

    @kernel
    def settle(self, depth: float) -> None:
        """As if it had long been at this depth."""
        self.covariance = min((1 - FORGETTING) / (depth * depth), self.largest_covariance)

    @kernel
    def update(self, depth: float, force: float) -> None:
        gain = self.covariance * depth / (FORGETTING + depth * self.covariance * depth)
        self.stiffness += gain * (force - self.stiffness * depth)
        self.covariance = min((1 - gain * depth) * self.covariance / FORGETTING, self.largest_covariance)
