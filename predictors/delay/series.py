"""What the delay forecasters share: a window of measurements, taken as evenly spaced, and an uncertainty."""

from abc import abstractmethod
from math import sqrt

import numpy as np

from predictors.base import Array, Context, Forecast, Predictor

MOST_STEPS = 32
_WINDOW = 512
_LEAST = 24  # Measurements. With fewer, the forecast is the last one.
_REFIT_EVERY = 8
_MEMORY = 60


class DelayPredictor(Predictor):
    """Subclasses supply `ahead`, and `fit` if they learn. The uncertainty is the recent one-step miss, grown."""

    heavy = True

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        if channels != 1:
            raise ValueError(f"a delay has one channel, not {channels}")
        self._window = np.zeros((0, 1))
        self._count = 0
        self._step_s = 0.0
        self._miss2 = 0.0
        self._spread = 0.0
        self._path = np.zeros(MOST_STEPS)
        self._fitted = 0

    def fit(self, window: Array) -> None:
        """`window` has a row for each measurement, oldest first: the delay, then any exogenous signals."""

    @abstractmethod
    def ahead(self, window: Array) -> Array:
        """The next MOST_STEPS delays."""

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        if self._count:
            share = 1 / min(self._count, _MEMORY)
            self._step_s += (min(t_s - self.newest_s, 3 * self._step_s or np.inf) - self._step_s) * share
            self._miss2 += ((position[0] - self._path[0]) ** 2 - self._miss2) * share
        row = position if context is None or context.exogenous is None else np.append(position, context.exogenous)
        if self._count and len(row) != self._window.shape[1]:
            raise ValueError("every measurement needs the same exogenous signals")
        row = np.where(np.isfinite(row), row, 0.0)[None]
        self._window = window = np.concatenate([self._window[1 - _WINDOW :], row]) if self._count else row
        self._count += 1
        delays = window[:, 0]
        self._spread = float(window[:, 0].std())
        if self._count < _LEAST or not self._spread > 1e-9 * abs(position[0]):
            self._path = np.full(MOST_STEPS, position[0])
            self._fitted = 0
            return
        if self._count - self._fitted >= _REFIT_EVERY:
            self.fit(window)
            self._fitted = self._count
        path = self.ahead(window)
        self._path = np.where(np.isnan(path), position[0], path).clip(delays.min(), 1.5 * abs(delays.max()))

    def forecast(self, horizon_s: float) -> Forecast:
        steps = max(round(min(horizon_s / (self._step_s or 1.0), MOST_STEPS)), 1)
        miss = sqrt(self._miss2)
        return Forecast(
            self._path[steps - 1 : steps].copy(), np.array([min(miss * sqrt(steps), max(self._spread, miss))])
        )


class Last(DelayPredictor):
    """The baseline."""

    def ahead(self, window: Array) -> Array:
        return np.full(MOST_STEPS, window[-1, 0])
