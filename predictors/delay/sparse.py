"""Sparse multivariate linear regression (after Chen et al. 2019): a few terms, picked from many candidates."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from predictors.base import Array
from predictors.delay.series import MOST_STEPS, DelayPredictor

_LAGS = 16
_MOST_TERMS = 5
_STEPS = (1, 2, 4, 8, 16, 32)


class Sparse(DelayPredictor):
    """Candidates are the lags, their mean, median and extremes, and the exogenous signals.

    Each horizon has its own regression. Orthogonal matching pursuit adds terms while the BIC falls.
    """

    def fit(self, window: Array) -> None:
        terms = _terms(window)
        delays = window[_LAGS - 1 :, 0]
        self._steps = [n for n in _STEPS if n <= len(terms) / 4]
        self._coefficients = np.array([pursue(terms[:-n], delays[n:] - delays[:-n]) for n in self._steps])

    def ahead(self, window: Array) -> Array:
        changes = self._coefficients @ _terms(window[-_LAGS:])[0]
        return window[-1, 0] + np.interp(np.arange(1, MOST_STEPS + 1), self._steps, changes)


def _terms(window: Array) -> Array:
    """Delays are relative to the newest, so that with no terms the forecast is the last value."""
    recent = sliding_window_view(window[:, 0], _LAGS)
    earlier = recent[:, :-1] - recent[:, -1:]
    summaries = [summary(earlier, axis=1) for summary in (np.mean, np.median, np.min, np.max)]
    return np.column_stack([earlier, *summaries, np.diff(window[_LAGS - 2 :, 1:], axis=0)])


def pursue(terms: Array, targets: Array) -> Array:
    count = len(targets)
    sizes = np.linalg.norm(terms, axis=0) + 1e-30
    coefficients = np.zeros(terms.shape[1])
    left = targets
    chosen = list[int]()
    for _ in range(min(_MOST_TERMS, count // 8)):
        chosen.append(int((np.abs(left @ terms) / sizes).argmax()))
        sizes[chosen] = np.inf
        fit = np.linalg.lstsq(terms[:, chosen], targets)[0]
        after = targets - terms[:, chosen] @ fit
        if not after @ after < (left @ left) * count ** (-1 / count):
            break
        coefficients[chosen] = fit
        left = after
    return coefficients
