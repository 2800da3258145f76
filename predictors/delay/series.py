"""What the delay forecasters share: a window of measurements, taken as evenly spaced, and an uncertainty."""

from abc import abstractmethod
from math import sqrt

import numpy as np

from predictors.base import Array, Context, Forecast, Predictor

MOST_STEPS = 32  # Measurements ahead. A longer horizon gets the last of them.
_WINDOW = 512  # Measurements, as are the next three.
_FEWEST_TO_FIT = 24  # With fewer, the forecast is the last one.
_REFIT_EVERY = 8
_MEMORY = 60  # Of the running means.
_LONGEST_STEP = 3  # In usual steps, so that an outage does not stretch the usual step.
_CONSTANT = 1e-9  # A delay that varies by less than this share of itself has nothing to fit.
_HIGHEST_FORECAST = 1.5  # Times the window's highest delay.


class DelayPredictor(Predictor):
    """Subclasses supply `ahead`, and `fit` if they learn. Delays may be in any unit.

    The deviation n steps ahead is √n times the recent RMS one-step error, up to the delay's own deviation.
    """

    heavy = True

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        if channels != 1:
            raise ValueError(f"a delay has one channel, not {channels}")
        self._window = np.zeros((0, 1))
        self._count = 0
        self._count_at_fit = 0
        self._step_s = 0.0
        self._mean_square_error = 0.0
        self._delay_std = 0.0
        self._path = np.zeros(MOST_STEPS)

    def fit(self, window: Array) -> None:
        """Learn from the latest measurements. It is called before the first `ahead`, and every few after.

        Args:
            window: A row for each measurement, oldest first: the delay, then any exogenous signals.
        """

    @abstractmethod
    def ahead(self, window: Array) -> Array:
        """The next MOST_STEPS delays, after a `window` like that of `fit`."""

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        delay = position[0]
        if self._count:
            self._update_means(t_s, delay)
        self._append(position, context)
        delays = self._window[:, 0]
        self._delay_std = float(delays.std())
        varies = self._delay_std > _CONSTANT * abs(delay)
        if self._count < _FEWEST_TO_FIT or not varies:
            self._path = np.full(MOST_STEPS, delay)
            self._count_at_fit = 0
            return
        if self._count - self._count_at_fit >= _REFIT_EVERY:
            self.fit(self._window)
            self._count_at_fit = self._count
        path = self.ahead(self._window)
        path = np.where(np.isnan(path), delay, path)
        self._path = path.clip(delays.min(), _HIGHEST_FORECAST * abs(delays.max()))

    def forecast(self, horizon_s: float) -> Forecast:
        step_s = self._step_s or 1.0  # Unknown until the second measurement.
        steps = max(round(min(horizon_s / step_s, MOST_STEPS)), 1)
        rms_error = sqrt(self._mean_square_error)
        std = min(rms_error * sqrt(steps), max(self._delay_std, rms_error))
        return Forecast(np.array([self._path[steps - 1]]), np.array([std]))

    def _update_means(self, t_s: float, delay: float) -> None:
        share = 1 / min(self._count, _MEMORY)
        step_s = t_s - self.newest_s
        if self._step_s:
            step_s = min(step_s, _LONGEST_STEP * self._step_s)
        self._step_s += (step_s - self._step_s) * share
        error = delay - self._path[0]
        self._mean_square_error += (error**2 - self._mean_square_error) * share

    def _append(self, position: Array, context: Context | None) -> None:
        row = position
        if context is not None and context.exogenous is not None:
            row = np.append(position, context.exogenous)
        row = np.where(np.isfinite(row), row, 0.0)
        if not self._count:
            self._window = row[None]
        elif len(row) == self._window.shape[1]:
            self._window = np.concatenate([self._window[1 - _WINDOW :], row[None]])
        else:
            raise ValueError("every measurement needs the same exogenous signals")
        self._count += 1


class Last(DelayPredictor):
    """The baseline: the delay stays as it was last measured."""

    def ahead(self, window: Array) -> Array:
        return np.full(MOST_STEPS, window[-1, 0])
