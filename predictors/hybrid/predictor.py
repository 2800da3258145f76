"""The `hybrid` predictor."""

from math import inf

import numpy as np

from predictors.base import Array, Context, Forecast, Predictor
from predictors.hybrid.combiner import ForecastCombiner
from predictors.hybrid.features import HOP_S, Features
from predictors.hybrid.prior import SHAPES, Prior
from predictors.weights import Source, tensors_for
from predictors.window import KNOTS, History, read_forecast

_FRESH_S = 0.0055  # The network runs at most this often. In between, its forecast is moved onto the newest sample.


class Hybrid(Predictor):
    """It learns every 30 ms. Between those moments the network runs only if a forecast is asked for."""

    guided = True
    trained_as = "hybrid"

    def __init__(self, channels: int, weights: Source = None) -> None:
        super().__init__(channels)
        self._prior = Prior(tensors_for(self.trained_as, weights, SHAPES), channels)
        self._no_velocity = np.full(channels, np.nan)
        self._begin()
        for t_s in (0.0, 0.2, 0.4, 0.6):  # Compiles now, not in the caller's loop.
            self.observe(t_s, np.full(channels, t_s), Context(goal=np.ones(channels)))
        self.predict(1.0)
        self._begin()

    def _begin(self) -> None:
        channels = self.channels
        self._history = History(channels)
        self._features = Features(channels)
        self._combiner = ForecastCombiner(channels)
        self.adaptation = self._features.adaptation + self._combiner.adaptation
        self._rates = np.zeros((2, channels, KNOTS))
        self._position = np.zeros(channels)
        self.newest_s = self._hop_s = self._anchor_s = -inf
        self._unread: tuple[Array, Array, Array | None] | None = None

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        if t_s - self._anchor_s <= _FRESH_S:
            self._history.append(t_s, position)
            self._position = position
            return
        self._unread = (position, *self._guides(t_s, context))
        self._history.append(t_s, position)
        self._position = position
        self._anchor_s = t_s
        if t_s >= self._hop_s + HOP_S:
            self._hop_s = t_s
            for slot in self._features.learn(self._history.samples, self._history.count, t_s):
                self._combiner.learn(slot, self._features.future)
            self._read(*self._unread, to_learn_from=True)

    def forecast(self, horizon_s: float) -> Forecast:
        if self._unread is not None:
            self._read(*self._unread, to_learn_from=False)
        return Forecast._make(read_forecast(self._rates, self._position, self.newest_s - self._anchor_s, horizon_s))

    def _read(self, position: Array, velocity: Array, path: Array | None, to_learn_from: bool) -> None:
        features = self._features
        self._unread = None
        features.describe(self._history.samples, self._history.count, self._anchor_s, position, path)
        self._prior.run(features.inputs, features.moment, self._rates)
        slot = features.note(self._anchor_s, position, path is not None) if to_learn_from else -1
        self._combiner.decide(features.moment, self._prior.hidden, velocity, self._rates, slot)

    def _guides(self, t_s: float, context: Context | None) -> tuple[Array, Array | None]:
        """The velocity, and the path around now. A goal is a path of one row."""
        if context is None:
            return self._no_velocity, None
        velocity = self._no_velocity if context.velocity is None else np.array(context.velocity, np.float64, ndmin=1)
        if velocity.shape != (self.channels,):
            raise ValueError(f"a velocity needs {self.channels} channels, not shape {velocity.shape}")
        if context.path is None and context.goal is None:
            return velocity, None
        path = np.append(t_s, context.goal)[None] if context.path is None else np.asarray(context.path, np.float64)  # type: ignore[arg-type]
        if path.ndim != 2 or not len(path) or path.shape[1] != 1 + self.channels:
            raise ValueError(f"a goal needs {self.channels} channels, and a path rows of a time and those channels")
        first, last = path[:, 0].searchsorted((t_s - 1, t_s + 1.5))
        path = path[max(first - 2, 0) : last + 2].copy()
        return velocity, path if np.isfinite(path).all() else None
