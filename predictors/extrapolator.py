"""A base for methods that give only a mean. It bounds their horizon, and measures their uncertainty."""

from abc import abstractmethod
from math import inf, tanh

import numpy as np
from numpy.typing import ArrayLike

from predictors.base import Array, Context, Forecast, Predictor

_EASING_S = 0.25
_CHECK_HORIZON_S = 0.1
_LONGEST_CHECK_S = 0.5  # A later sample tells of the gap, and not of the predictor.
_CHECK_MEMORY = 20  # Checks, so about two seconds.
_FIRST_ERROR = 0.005  # Assumed until the first check: a hand's typical miss in metres.
_LEAST_GROWTH = 0.01  # So that the deviation is not zero at a horizon of zero.
_LONGEST_GROWTH_S = 10.0  # So that it stays finite in an outage.
_ROUNDING_S = 1e-9


class Extrapolator(Predictor):
    """Subclasses supply `update` and `extrapolate`.

    Beyond H = `full_horizon_s`, a horizon h is shortened so that the forecast eases to a hold:

        h' = H + 0.25 s × tanh((h − H) / 0.25 s)

    The deviation is e × ((h / 0.1 s) ^ `error_growth` + 0.01), where e is the predictor's own RMS error at
    100 ms, over about the last two seconds.
    """

    error_growth = 1.5  # That of a velocity that is a random walk.
    full_horizon_s = 0.25

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        self._checks = 0
        self._check_from_s = -inf
        self._check_means: tuple[Array, Array] | None = None
        self._rms_error = np.full(channels, _FIRST_ERROR)

    @abstractmethod
    def extrapolate(self, horizon_s: float) -> Array:
        """The expected position, as a new array of shape (channels,).

        Args:
            horizon_s: How long after the newest sample: from 0 to `full_horizon_s` + 0.25 s.
        """

    def observe(self, t_s: float, position: ArrayLike, context: Context | None = None) -> None:
        super().observe(t_s, position, context)
        if self.newest_s > self._check_from_s + _CHECK_HORIZON_S - _ROUNDING_S:
            self._finish_check(t_s, np.asarray(position, np.float64))
            self._start_check(t_s)

    def forecast(self, horizon_s: float) -> Forecast:
        growth = (min(horizon_s, _LONGEST_GROWTH_S) / _CHECK_HORIZON_S) ** self.error_growth
        if horizon_s > self.full_horizon_s:
            horizon_s = self.full_horizon_s + _EASING_S * tanh((horizon_s - self.full_horizon_s) / _EASING_S)
        return Forecast(self.extrapolate(horizon_s), self._rms_error * (growth + _LEAST_GROWTH))

    def _start_check(self, t_s: float) -> None:
        # Two horizons, because the sample that checks them rarely comes at exactly 100 ms.
        near = np.array(self.extrapolate(_CHECK_HORIZON_S))
        far = np.array(self.extrapolate(2 * _CHECK_HORIZON_S))
        self._check_means = (near, far)
        self._check_from_s = t_s

    def _finish_check(self, t_s: float, sample: Array) -> None:
        """Counts the last check's error, scaled to 100 ms, in the running RMS."""
        elapsed_s = t_s - self._check_from_s
        if self._check_means is None or elapsed_s >= _LONGEST_CHECK_S:
            return
        near, far = self._check_means
        horizons = elapsed_s / _CHECK_HORIZON_S
        expected = near + (far - near) * (horizons - 1)
        error = (sample - expected) / horizons**self.error_growth
        self._checks = min(self._checks + 1, _CHECK_MEMORY)
        variance = self._rms_error**2
        self._rms_error = np.sqrt(variance + (error**2 - variance) / (self._checks + 1))
