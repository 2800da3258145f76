"""The interface of a predictor, and its input checks."""

from abc import ABC, abstractmethod
from math import inf, isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


class Forecast(NamedTuple):
    mean: Array
    std: Array


class Context(NamedTuple):
    """What else is known at a sample. A predictor uses what it can."""

    velocity: ArrayLike | None = None
    goal: ArrayLike | None = None  # A position.
    path: ArrayLike | None = None  # Rows of a time on the samples' clock and a position, past and future.
    exogenous: ArrayLike | None = None


class Predictor(ABC):
    """Subclasses supply `update` and `forecast`."""

    heavy = False  # True: too slow for a tick, so the console runs it in a worker.
    guided = False  # True: it uses a goal or path.
    trained_as = ""  # The name that its weights carry, if it takes any.
    exogenous_count = 0  # How many exogenous signals its weights were fitted to.

    def __init__(self, channels: int) -> None:
        if channels < 1:
            raise ValueError(f"a predictor needs at least one channel, not {channels}")
        self.channels = channels
        self.newest_s = -inf
        self.adaptation: list[NDArray[Any]] = []  # All that it has learnt online. It starts as zeros.

    @abstractmethod
    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        """Take a finite sample that is newer than `newest_s`, which is -inf for the first."""

    @abstractmethod
    def forecast(self, horizon_s: float) -> Forecast:
        """For this long after the newest sample, in new arrays. It must change no later forecast."""

    def observe(self, t_s: float, position: ArrayLike, context: Context | None = None) -> None:
        """Take a sample stamped with its send time. Stale, repeated and non-finite ones count as lost."""
        sample = np.array(position, np.float64, ndmin=1)
        if sample.shape != (self.channels,):
            raise ValueError(f"expected {self.channels} channels, got shape {sample.shape}")
        if t_s > self.newest_s and isfinite(t_s + sum(sample.tolist())):
            self.update(t_s := float(t_s), sample, context)
            self.newest_s = t_s

    def predict(self, t_s: float) -> Forecast:
        """The forecast for a time on the samples' clock. An earlier time gives the newest estimate."""
        if self.newest_s == -inf:
            raise ValueError("nothing to predict from: call observe first")
        return self.forecast(t_s - self.newest_s if t_s > self.newest_s else 0.0)

    def forget(self) -> None:
        """Start adapting afresh."""
        for learnt in self.adaptation:
            learnt[...] = 0

    def inherit(self, other: "Predictor") -> None:
        """Carry on from what another of the same kind has learnt."""
        for ours, theirs in zip(self.adaptation, other.adaptation, strict=True):
            ours[...] = theirs
