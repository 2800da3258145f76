"""The interface of a predictor, and its input checks."""

from abc import ABC, abstractmethod
from math import inf, isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


class Forecast(NamedTuple):
    """Where the signal is expected to be. Both arrays have shape (channels,), in the samples' units."""

    mean: Array
    std: Array  # The standard deviation of the error: mean ± 1.96 std should cover 95% of outcomes.


class Context(NamedTuple):
    """What else is known at a sample. A predictor uses what it can."""

    velocity: ArrayLike | None = None  # (channels,), in the samples' units per second.
    goal: ArrayLike | None = None  # (channels,): a position that the hand may be making for.
    path: ArrayLike | None = None  # (n, 1 + channels): a time on the samples' clock and a position, past and future.
    exogenous: ArrayLike | None = None  # (exogenous_count,): other signals, which the weights were fitted to.


class Predictor(ABC):
    """Forecasts a signal from samples that may be irregular, late or lost.

    Callers use `observe` and `predict`, which check their input. Subclasses supply `update` and `forecast`.
    Times are in seconds, and the samples may be in any unit.

    Args:
        channels: How many values each sample has.
    """

    heavy = False  # True: too slow for a tick, so the console runs it in a worker.
    guided = False  # True: it uses a goal or path.
    trained_as = ""  # The name that its weights carry, if it takes any.
    exogenous_count = 0  # How many exogenous signals its weights were fitted to.

    def __init__(self, channels: int) -> None:
        if channels < 1:
            raise ValueError(f"a predictor needs at least one channel, not {channels}")
        self.channels = channels
        self.newest_s = -inf  # The time of the newest sample that was accepted.
        # The arrays that hold all that it has learnt online, for `forget` and `inherit`. They start as zeros.
        self.adaptation: list[NDArray[Any]] = []

    @abstractmethod
    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        """Take in one sample.

        Args:
            t_s: Its time. It is later than `newest_s`, which is still the previous sample's, or -inf for the first.
            position: (channels,), all finite. It is a copy, which the predictor may keep.
            context: What else is known, unchecked, or None.
        """

    @abstractmethod
    def forecast(self, horizon_s: float) -> Forecast:
        """The forecast, in new arrays. Asking for it must change no later forecast.

        Args:
            horizon_s: How long after the newest sample. It is zero or more, and may be many seconds in an outage.
        """

    def observe(self, t_s: float, position: ArrayLike, context: Context | None = None) -> None:
        """Take a sample. Stale, repeated and non-finite ones count as lost.

        Args:
            t_s: When it was sent, not when it arrived.
            position: A value for each channel.
            context: What else is known at that time.
        """
        sample = np.array(position, np.float64, ndmin=1)
        if sample.shape != (self.channels,):
            raise ValueError(f"expected {self.channels} channels, got shape {sample.shape}")
        finite = isfinite(t_s + sum(sample.tolist()))  # For a few values, this is faster than np.isfinite.
        if finite and t_s > self.newest_s:
            t_s = float(t_s)
            self.update(t_s, sample, context)
            self.newest_s = t_s

    def predict(self, t_s: float) -> Forecast:
        """The forecast for time `t_s` on the samples' clock. An earlier time gives the newest estimate."""
        if self.newest_s == -inf:
            raise ValueError("nothing to predict from: call observe first")
        horizon_s = t_s - self.newest_s if t_s > self.newest_s else 0.0
        return self.forecast(horizon_s)

    def forget(self) -> None:
        """Start adapting afresh."""
        for learnt in self.adaptation:
            learnt[...] = 0

    def inherit(self, other: "Predictor") -> None:
        """Carry on from what `other`, of the same class and channels, has learnt."""
        for ours, theirs in zip(self.adaptation, other.adaptation, strict=True):
            ours[...] = theirs
