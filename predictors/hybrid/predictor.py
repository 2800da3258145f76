"""The `hybrid` predictor."""

from math import inf
from typing import NamedTuple

import numpy as np

from predictors.base import Array, Context, Forecast, Predictor
from predictors.hybrid.combiner import UNSCORED_SLOT, ForecastCombiner
from predictors.hybrid.features import HOP_S, Features
from predictors.hybrid.prior import SHAPES, Prior
from predictors.weights import Source, tensors_for
from predictors.window import KNOTS, History, read_forecast

_FRESH_S = 0.0055  # The network runs at most this often. In between, its forecast is moved onto the newest sample.
_PATH_BEFORE_S = 1.0  # The part of a path that is copied. It covers all that the features read.
_PATH_AFTER_S = 1.5


class _Anchor(NamedTuple):
    """The sample from which the network next forecasts."""

    position: Array
    velocity: Array  # NaN if the caller gave none.
    path: Array | None  # A goal is a path of one row.


class Hybrid(Predictor):
    """x(t + h) = x(t) + h Σ wᵢ(h) rateᵢ(h), over five forecasts whose weights wᵢ follow their recent errors.

    `Features` describes the motion, `Prior` is the trained network, and `ForecastCombiner` corrects and weighs it.
    It learns every 30 ms. Between those moments the network runs only if a forecast is asked for.

    Args:
        weights: A file from `farhand train`, or None for the shipped one.
    """

    guided = True
    trained_as = "hybrid"

    def __init__(self, channels: int, weights: Source = None) -> None:
        super().__init__(channels)
        self._prior = Prior(tensors_for(self.trained_as, weights, SHAPES), channels)
        self._no_velocity = np.full(channels, np.nan)
        self._reset()
        for t_s in (0.0, 0.2, 0.4, 0.6):  # Compiles now, not in the caller's loop.
            self.observe(t_s, np.full(channels, t_s), Context(goal=np.ones(channels)))
        self.predict(1.0)
        self._reset()

    def _reset(self) -> None:
        channels = self.channels
        self._history = History(channels)
        self._features = Features(channels)
        self._combiner = ForecastCombiner(channels)
        self.adaptation = self._features.adaptation + self._combiner.adaptation
        self._rates = np.zeros((2, channels, KNOTS))
        self._position = np.zeros(channels)
        self.newest_s = -inf
        self._learnt_s = -inf
        self._anchor_s = -inf
        self._pending: _Anchor | None = None  # Until the network has run on it.

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        if t_s - self._anchor_s <= _FRESH_S:
            self._history.append(t_s, position)
            self._position = position
            return
        self._pending = _Anchor(position, self._velocity(context), self._path_around(t_s, context))
        self._history.append(t_s, position)
        self._position = position
        self._anchor_s = t_s
        if t_s >= self._learnt_s + HOP_S:
            self._learnt_s = t_s
            for slot in self._features.learn(self._history.samples, self._history.count, t_s):
                self._combiner.learn(slot, self._features.future)
            self._run_network(self._pending, to_learn_from=True)

    def forecast(self, horizon_s: float) -> Forecast:
        if self._pending is not None:
            self._run_network(self._pending, to_learn_from=False)
        age_s = self.newest_s - self._anchor_s
        mean, std = read_forecast(self._rates, self._position, age_s, horizon_s)
        return Forecast(mean, std)

    def _run_network(self, anchor: _Anchor, to_learn_from: bool) -> None:
        features = self._features
        self._pending = None
        features.describe(self._history.samples, self._history.count, self._anchor_s, anchor.position, anchor.path)
        self._prior.run(features.inputs, features.moment, self._rates)
        slot = UNSCORED_SLOT
        if to_learn_from:
            slot = features.keep(self._anchor_s, anchor.position, guided=anchor.path is not None)
        self._combiner.combine(features.moment, self._prior.hidden, anchor.velocity, self._rates, slot)

    def _velocity(self, context: Context | None) -> Array:
        if context is None or context.velocity is None:
            return self._no_velocity
        velocity = np.array(context.velocity, np.float64, ndmin=1)
        if velocity.shape != (self.channels,):
            raise ValueError(f"a velocity needs {self.channels} channels, not shape {velocity.shape}")
        return velocity

    def _path_around(self, t_s: float, context: Context | None) -> Array | None:
        """A copy of the path near this time, or the goal as a path of one row. None unless all of it is finite."""
        if context is None:
            return None
        if context.path is not None:
            path = np.asarray(context.path, np.float64)
        elif context.goal is not None:
            path = np.append(t_s, context.goal)[None]
        else:
            return None
        if path.ndim != 2 or not len(path) or path.shape[1] != 1 + self.channels:
            raise ValueError(f"a goal needs {self.channels} channels, and a path rows of a time and those channels")
        first, last = path[:, 0].searchsorted((t_s - _PATH_BEFORE_S, t_s + _PATH_AFTER_S))
        path = path[max(first - 2, 0) : last + 2].copy()  # With two rows to spare, a path is never taken for a goal.
        return path if np.isfinite(path).all() else None
