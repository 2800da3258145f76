"""Ridge regression that learns online: a model for each channel, which borrows from its group's."""

import numpy as np

from predictors.base import Array
from predictors.compiling import compiled
from predictors.window import GROUP, KNOTS


class Regression:
    """coefficients = (Σ w x xᵀ + diag(ridge))⁻¹ Σ w x yᵀ, over features x, a target y for each knot, and weights w.

    It keeps those sums, which unlike a covariance cannot wind up while the hand is still.

    Args:
        ridge: A penalty for each feature.
        memory: How many examples it takes for an old one to fade to 1/e.
        borrowed: The weight of the examples of the group's other channels, from 0 to 1.
    """

    def __init__(self, channels: int, ridge: Array, memory: float, borrowed: float) -> None:
        width = len(ridge)
        self.sums = np.zeros((channels, width, width + KNOTS))
        self.coefficients = np.zeros((channels, width, KNOTS))
        self.adaptation = [self.sums, self.coefficients]
        # The next example, which the caller fills in.
        self.features = np.zeros((channels, width))
        self.targets = np.zeros((channels, KNOTS))
        self.weights = np.zeros(channels)
        self._ridge = np.diag(ridge)
        self._forgetting = 1 - 1 / memory
        groups = np.arange(channels) // GROUP
        self._pooling = np.where(groups[:, None] == groups, borrowed, 0.0)
        np.fill_diagonal(self._pooling, 1.0)

    def learn(self, solve: bool) -> None:
        """Adds the example to the sums. `solve` also renews the coefficients, which costs far more."""
        _accumulate(self.sums, self.features, self.targets, self.weights, self._forgetting)
        if not solve:
            return
        width = len(self._ridge)
        flat_sums = self.sums.reshape(len(self.sums), -1)
        pooled = (self._pooling @ flat_sums).reshape(self.sums.shape)
        self.coefficients[:] = np.linalg.solve(pooled[:, :, :width] + self._ridge, pooled[:, :, width:])


@compiled(fastmath=True)
def _accumulate(sums: Array, features: Array, targets: Array, weights: Array, forgetting: float) -> None:
    width = features.shape[1]
    for c in range(len(sums)):
        if not weights[c] > 0:  # Rest teaches nothing, and must not wear away what was learnt.
            continue
        for i in range(width):
            weighted = weights[c] * features[c, i]
            row = sums[c, i]
            for j in range(width):
                row[j] = forgetting * row[j] + weighted * features[c, j]
            for j in range(targets.shape[1]):
                row[width + j] = forgetting * row[width + j] + weighted * targets[c, j]
