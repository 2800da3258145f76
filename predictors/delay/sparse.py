"""Sparse multivariate linear regression (after Chen et al. 2019): a few terms, picked from many candidates."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from predictors.base import Array
from predictors.delay.series import MOST_STEPS, DelayPredictor

_LAGS = 16
_MOST_TERMS = 5
_STEPS = (1, 2, 4, 8, 16, 32)  # The horizons that are fitted. Those between are interpolated.
_EXAMPLES_PER_STEP = 4  # A horizon is fitted once the window is this many times as long.
_EXAMPLES_PER_TERM = 8


class Sparse(DelayPredictor):
    """T(k + n) = T(k) + cₙ · terms(k), where T is the delay and at most five of the coefficients cₙ are not zero.

    The terms are the lags, their mean, median and extremes, and the changes of the exogenous signals.
    """

    def fit(self, window: Array) -> None:
        terms = _terms(window)
        delays = window[_LAGS - 1 :, 0]
        self._steps = [n for n in _STEPS if n <= len(terms) / _EXAMPLES_PER_STEP]
        self._coefficients = np.array([pursue(terms[:-n], delays[n:] - delays[:-n]) for n in self._steps])

    def ahead(self, window: Array) -> Array:
        changes = self._coefficients @ _terms(window[-_LAGS:])[0]
        return window[-1, 0] + np.interp(np.arange(1, MOST_STEPS + 1), self._steps, changes)


def _terms(window: Array) -> Array:
    """Delays are relative to the newest, so that with no terms the forecast is the last value."""
    recent = sliding_window_view(window[:, 0], _LAGS)
    earlier = recent[:, :-1] - recent[:, -1:]
    summaries = [summary(earlier, axis=1) for summary in (np.mean, np.median, np.min, np.max)]
    exogenous_changes = np.diff(window[_LAGS - 2 :, 1:], axis=0)
    return np.column_stack([earlier, *summaries, exogenous_changes])


def pursue(terms: Array, targets: Array) -> Array:
    """A coefficient for each column of `terms`, by orthogonal matching pursuit. It adds terms while the BIC falls."""
    count = len(targets)
    norms = np.linalg.norm(terms, axis=0) + 1e-30
    coefficients = np.zeros(terms.shape[1])
    residuals = targets
    chosen: list[int] = []
    needed_ratio = count ** (-1 / count)  # Of the squared residuals, for one more term to lower the BIC.
    for _ in range(min(_MOST_TERMS, count // _EXAMPLES_PER_TERM)):
        correlations = np.abs(residuals @ terms) / norms
        chosen.append(int(correlations.argmax()))
        norms[chosen] = np.inf  # So that none is chosen twice.
        fit = np.linalg.lstsq(terms[:, chosen], targets)[0]
        remaining = targets - terms[:, chosen] @ fit
        if not remaining @ remaining < (residuals @ residuals) * needed_ratio:
            break
        coefficients[chosen] = fit
        residuals = remaining
    return coefficients
