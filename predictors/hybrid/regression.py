"""Ridge regression that learns online: a model for each channel, which borrows from its group's."""

import numpy as np

from predictors.base import Array
from predictors.compiling import compiled
from predictors.window import GROUP, KNOTS


class Regression:
    """It keeps the normal equations, which unlike a covariance cannot wind up while the hand is still."""

    def __init__(self, channels: int, ridge: Array, memory: float, borrowed: float) -> None:
        """`ridge` has a weight for each feature, and `memory` is a number of examples."""
        self.sums = np.zeros((channels, len(ridge), len(ridge) + KNOTS))
        self.coefficients = np.zeros((channels, len(ridge), KNOTS))
        self.adaptation = [self.sums, self.coefficients]
        self.example = np.zeros((channels, len(ridge))), np.zeros((channels, KNOTS)), np.zeros(channels)
        self._ridge = np.diag(ridge)
        self._kept = 1 - 1 / memory
        groups = np.arange(channels) // GROUP
        self._pooling = borrowed * (groups[:, None] == groups) + (1 - borrowed) * np.eye(channels)

    def learn(self, solve: bool) -> None:
        """From `example`: each channel's features, targets and weight."""
        _accumulate(self.sums, *self.example, self._kept)
        if not solve:
            return
        width = len(self._ridge)
        pooled = (self._pooling @ self.sums.reshape(len(self.sums), -1)).reshape(self.sums.shape)
        self.coefficients[:] = np.linalg.solve(pooled[:, :, :width] + self._ridge, pooled[:, :, width:])


@compiled(fastmath=True)
def _accumulate(sums: Array, features: Array, targets: Array, weights: Array, kept: float) -> None:
    width = features.shape[1]
    for c in range(len(sums)):
        for i in range(width if weights[c] > 0 else 0):
            weighted = weights[c] * features[c, i]
            row = sums[c, i]
            for j in range(width):
                row[j] = kept * row[j] + weighted * features[c, j]
            for j in range(targets.shape[1]):
                row[width + j] = kept * row[width + j] + weighted * targets[c, j]
