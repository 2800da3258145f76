"""Autoregressions about the median: by least squares (Mirfakhrai and Payandeh) and by Burg's method (Ye et al.)."""

import numpy as np
from scipy.signal import lfilter, lfiltic
from statsmodels.regression.linear_model import burg
from statsmodels.tsa.tsatools import lagmat

from predictors.base import Array
from predictors.delay.series import MOST_STEPS, Series

_ORDERS = (1, 2, 4, 8)


class Ar(Series):
    """The order is chosen by AIC at every fit."""

    def fit(self, window: Array) -> None:
        self._level = float(np.median(window[:, 0]))
        values = window[:, 0] - self._level
        lags, nexts = lagmat(values, _ORDERS[-1], trim="both", original="sep")
        fits = (self.coefficients(values, lags[:, :order], nexts[:, 0]) for order in _ORDERS)

        def aic(fit: Array) -> float:
            return len(lags) * np.log(np.mean((nexts[:, 0] - lags[:, : len(fit)] @ fit) ** 2) + 1e-30) + 2 * len(fit)

        self._polynomial = np.append(1.0, -min(fits, key=aic))

    def coefficients(self, values: Array, lags: Array, nexts: Array) -> Array:
        return np.linalg.lstsq(lags, nexts)[0].astype(float)

    def ahead(self, window: Array) -> Array:
        start = lfiltic([1.0], self._polynomial, window[: -len(self._polynomial) : -1, 0] - self._level)
        return self._level + lfilter([1.0], self._polynomial, np.zeros(MOST_STEPS), zi=start)[0]


class Burg(Ar):
    """The maximum entropy estimate, which is always stable."""

    def coefficients(self, values: Array, lags: Array, nexts: Array) -> Array:
        with np.errstate(all="ignore"):  # A series that a lower order predicts exactly divides by zero.
            return np.nan_to_num(burg(values, lags.shape[1], demean=False)[0])
