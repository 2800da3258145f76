"""Autoregressions about the median: by least squares (Mirfakhrai and Payandeh) and by Burg's method (Ye et al.)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from predictors.base import Array
from predictors.delay.series import MOST_STEPS, DelayPredictor

_ORDERS = (1, 2, 4, 8)


class Ar(DelayPredictor):
    """The order is chosen by AIC at every fit."""

    def fit(self, window: Array) -> None:
        self._level = float(np.median(window[:, 0]))
        values = window[:, 0] - self._level
        lags = sliding_window_view(values[:-1], _ORDERS[-1])[:, ::-1]
        nexts = values[_ORDERS[-1] :]
        fits = (self.coefficients(values, lags[:, :order], nexts) for order in _ORDERS)

        def aic(fit: Array) -> float:
            return len(lags) * np.log(np.mean((nexts - lags[:, : len(fit)] @ fit) ** 2) + 1e-30) + 2 * len(fit)

        order = len(best := min(fits, key=aic)[::-1])
        gains = np.eye(order + MOST_STEPS, order)  # Each value, as a sum of the last `order` that are known.
        for step in range(MOST_STEPS):
            gains[order + step] = best @ gains[step : step + order]
        self._gains = gains[order:]

    def coefficients(self, values: Array, lags: Array, nexts: Array) -> Array:
        return np.linalg.lstsq(lags, nexts)[0].astype(float)

    def ahead(self, window: Array) -> Array:
        return self._level + self._gains @ (window[-self._gains.shape[1] :, 0] - self._level)


class Burg(Ar):
    """The maximum entropy estimate, which is always stable."""

    def __init__(self, channels: int) -> None:
        from statsmodels.regression.linear_model import burg  # It takes seconds, and `ar` can do without.

        super().__init__(channels)
        self._burg = burg

    def coefficients(self, values: Array, lags: Array, nexts: Array) -> Array:
        with np.errstate(all="ignore"):  # A series that a lower order predicts exactly divides by zero.
            return np.nan_to_num(self._burg(values, lags.shape[1], demean=False)[0])
