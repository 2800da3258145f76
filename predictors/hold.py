"""The baseline: the signal stays where it was last seen."""

import numpy as np

from predictors.base import Array, Context
from predictors.extrapolator import Extrapolator


class Hold(Extrapolator):
    """A zero-order hold: x(t + h) = x(t)."""

    error_growth = 1.0  # Its error is the distance moved, which grows in proportion to the horizon.

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        self._position = np.zeros(channels)

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        self._position = position

    def extrapolate(self, horizon_s: float) -> Array:
        return self._position.copy()
