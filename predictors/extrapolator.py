"""A base for methods that give only a mean. It bounds their horizon, and measures their uncertainty."""

from abc import abstractmethod
from math import inf, tanh

import numpy as np
from numpy.typing import ArrayLike

from predictors.base import Array, Context, Forecast, Predictor

_EASING_S = 0.25
_CHECK_HORIZON_S = 0.1
_LONGEST_CHECK_S = 0.5
_CHECK_MEMORY = 20  # Checks, so about two seconds.
_FIRST_ERROR = 0.005  # Assumed until the first check: a hand's typical miss in metres.


class Extrapolator(Predictor):
    """Subclasses supply `update` and `extrapolate`.

    The uncertainty is the predictor's own recent RMS error at 100 ms, scaled to
    the horizon by the power `error_growth`.
    """

    error_growth = 1.5
    full_horizon_s = 0.25  # After this long it eases to a hold, at the point that 0.25 s more would reach.

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        self._checks = 0
        self._check_from_s = -inf
        self._check_mean: Array | None = None
        self._error = np.full(channels, _FIRST_ERROR)

    @abstractmethod
    def extrapolate(self, horizon_s: float) -> Array:
        """The position this long after the newest sample, as a new array."""

    def observe(self, t_s: float, position: ArrayLike, context: Context | None = None) -> None:
        super().observe(t_s, position, context)
        if self.newest_s > self._check_from_s + _CHECK_HORIZON_S - 1e-9:
            self._check(t_s, np.asarray(position, np.float64))

    def forecast(self, horizon_s: float) -> Forecast:
        growth = (min(horizon_s, 10.0) / _CHECK_HORIZON_S) ** self.error_growth
        if horizon_s > self.full_horizon_s:
            horizon_s = self.full_horizon_s + _EASING_S * tanh((horizon_s - self.full_horizon_s) / _EASING_S)
        return Forecast(self.extrapolate(horizon_s), self._error * (growth + 0.01))

    def _check(self, t_s: float, sample: Array) -> None:
        elapsed_s = t_s - self._check_from_s
        if self._check_mean is not None and elapsed_s < _LONGEST_CHECK_S:
            start, end = self._check_mean
            expected = start + (end - start) * (elapsed_s / _CHECK_HORIZON_S - 1)
            error = (sample - expected) / (elapsed_s / _CHECK_HORIZON_S) ** self.error_growth
            self._checks = min(self._checks + 1, _CHECK_MEMORY)
            variance = self._error**2
            self._error = np.sqrt(variance + (error**2 - variance) / (self._checks + 1))
        # Two horizons, because the sample that checks them rarely comes at exactly 100 ms.
        self._check_mean = np.array([self.extrapolate(k * _CHECK_HORIZON_S) for k in (1, 2)])
        self._check_from_s = t_s
