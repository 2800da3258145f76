"""What every predictor shares: input checks, a bounded horizon and a measured uncertainty."""

from abc import ABC, abstractmethod
from math import inf, isfinite, tanh
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

FULL_HORIZON_S = 0.25  # Extrapolation runs at full speed this long, then eases to a hold...
LAST_HORIZON_S = 0.5  # ...at the point that it would have reached by now.
_CHECK_HORIZON_S = 0.1
_CHECK_MEMORY = 20  # Checks, so about two seconds.
_FIRST_ERROR = 0.005  # Assumed until the first check: a hand's typical miss in metres.


class Forecast(NamedTuple):
    mean: Array
    std: Array


class Context(NamedTuple):
    """What else is known at a sample. A predictor uses what it can."""

    velocity: ArrayLike | None = None
    goal: ArrayLike | None = None
    path: ArrayLike | None = None
    exogenous: ArrayLike | None = None


class Predictor(ABC):
    """Subclasses supply `update` and `extrapolate`.

    The uncertainty is the predictor's own recent RMS error at 100 ms, scaled to
    the horizon by the power `error_growth`.
    """

    error_growth = 1.5

    def __init__(self, channels: int) -> None:
        if channels < 1:
            raise ValueError(f"a predictor needs at least one channel, not {channels}")
        self.channels = channels
        self.newest_s = -inf
        self._checks = 0
        self._check_from_s = -inf
        self._check_mean: Array | None = None
        self._error = np.full(channels, _FIRST_ERROR)

    @abstractmethod
    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        """Take a finite sample that is newer than `newest_s`, which is -inf for the first."""

    @abstractmethod
    def extrapolate(self, horizon_s: float) -> Array:
        """The position this long after the newest sample, as a new array."""

    def observe(self, t_s: float, position: ArrayLike, context: Context | None = None) -> None:
        """Take a sample stamped with its send time. Stale, repeated and non-finite ones count as lost."""
        sample = np.array(position, dtype=np.float64, ndmin=1)
        if sample.shape != (self.channels,):
            raise ValueError(f"expected {self.channels} channels, got shape {sample.shape}")
        if t_s <= self.newest_s or not isfinite(t_s + sum(sample.tolist())):
            return
        self.update(t_s, sample, context)
        self.newest_s = t_s
        if t_s >= self._check_from_s + _CHECK_HORIZON_S - 1e-9:
            self._check(t_s, sample)

    def predict(self, t_s: float) -> Forecast:
        """The forecast for a time on the samples' clock. An earlier time gives the newest estimate."""
        if self.newest_s == -inf:
            raise ValueError("nothing to predict from: call observe first")
        horizon_s = max(t_s - self.newest_s, 0.0)
        growth = (min(horizon_s, 10.0) / _CHECK_HORIZON_S) ** self.error_growth
        return Forecast(self.extrapolate(eased(horizon_s)), self._error * (growth + 0.01))

    def _check(self, t_s: float, sample: Array) -> None:
        elapsed_s = t_s - self._check_from_s
        if self._check_mean is not None and elapsed_s < LAST_HORIZON_S:
            start, end = self._check_mean
            expected = start + (end - start) * (elapsed_s / _CHECK_HORIZON_S - 1)
            error = (sample - expected) / (elapsed_s / _CHECK_HORIZON_S) ** self.error_growth
            self._checks = min(self._checks + 1, _CHECK_MEMORY)
            variance = self._error**2
            self._error = np.sqrt(variance + (error**2 - variance) / (self._checks + 1))
        # Two horizons, because the sample that checks them rarely comes at exactly 100 ms.
        self._check_mean = np.array([self.extrapolate(k * _CHECK_HORIZON_S) for k in (1, 2)])
        self._check_from_s = t_s


def eased(horizon_s: float) -> float:
    """The horizon to extrapolate over, so that a forecast settles to a hold in an outage."""
    if horizon_s <= FULL_HORIZON_S:
        return horizon_s
    span_s = LAST_HORIZON_S - FULL_HORIZON_S
    return FULL_HORIZON_S + span_s * tanh((horizon_s - FULL_HORIZON_S) / span_s)
