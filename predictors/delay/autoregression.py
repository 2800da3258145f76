"""Autoregressions about the median: by least squares (Mirfakhrai and Payandeh) and by Burg's method (Ye et al.)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from predictors.base import Array
from predictors.delay.series import MOST_STEPS, DelayPredictor

_ORDERS = (1, 2, 4, 8)


class Ar(DelayPredictor):
    """T(k) − m = Σ aᵢ (T(k − i) − m) + noise, where T is the delay and m its median over the window.

    The order is chosen by AIC at every fit.
    """

    def fit(self, window: Array) -> None:
        self._level = float(np.median(window[:, 0]))
        values = window[:, 0] - self._level
        lags = sliding_window_view(values[:-1], max(_ORDERS))[:, ::-1]
        targets = values[max(_ORDERS) :]

        def aic(coefficients: Array) -> float:
            residuals = targets - lags[:, : len(coefficients)] @ coefficients
            variance = np.mean(residuals**2) + 1e-30  # An exact fit must not take the logarithm of zero.
            return len(lags) * np.log(variance) + 2 * len(coefficients)

        fits = [self.coefficients(values, lags[:, :order], targets) for order in _ORDERS]
        oldest_first = min(fits, key=aic)[::-1]
        order = len(oldest_first)
        gains = np.eye(order + MOST_STEPS, order)  # Each value, as a sum of the last `order` that are known.
        for step in range(MOST_STEPS):
            gains[order + step] = oldest_first @ gains[step : step + order]
        self._gains = gains[order:]

    def coefficients(self, values: Array, lags: Array, targets: Array) -> Array:
        """The aᵢ, newest lag first. A row of `lags` has the `values` that came before one of `targets`."""
        return np.linalg.lstsq(lags, targets)[0].astype(float)

    def ahead(self, window: Array) -> Array:
        order = self._gains.shape[1]
        return self._level + self._gains @ (window[-order:, 0] - self._level)


class Burg(Ar):
    """The same model by the maximum entropy estimate, which is always stable."""

    def __init__(self, channels: int) -> None:
        from statsmodels.regression.linear_model import burg  # It takes seconds, and `ar` can do without.

        super().__init__(channels)
        self._burg = burg

    def coefficients(self, values: Array, lags: Array, targets: Array) -> Array:
        with np.errstate(all="ignore"):  # A series that a lower order predicts exactly divides by zero.
            return np.nan_to_num(self._burg(values, lags.shape[1], demean=False)[0])
