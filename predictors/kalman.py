"""A Kalman filter on Singer's model: position, velocity, and an acceleration that decays."""

from math import exp

import numpy as np

from predictors.base import Array, Context
from predictors.compiling import compiled
from predictors.extrapolator import Extrapolator

_STALE_S = 2.0


class Kalman(Extrapolator):
    """Only the ratio of `jerk_density` to `noise` squared shapes the forecast, so any unit works."""

    def __init__(self, channels: int, decay_s: float = 0.025, jerk_density: float = 20.0, noise: float = 1e-4) -> None:
        super().__init__(channels)
        self._decay_s = decay_s
        self._jerk_density = jerk_density
        self._noise_variance = noise**2
        self._state = np.zeros((3, channels))
        self._covariance = np.zeros((3, 3))  # The channels share their sample times, and so this.
        # Compiles now, not in the caller's loop.
        self.update(0.0, np.zeros(channels), None)
        _filter(self._state, self._covariance, np.zeros(channels), 1.0, decay_s, 1.0, 1.0)
        self.extrapolate(0.0)

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        step_s = t_s - self.newest_s
        if step_s > _STALE_S:  # The first sample, or the old motion says nothing now.
            self._state[:] = 0.0
            self._state[0] = position
            self._covariance[:] = np.diag([1.0, 1e8, 1e7]) * self._noise_variance
            return
        _filter(
            self._state, self._covariance, position, step_s, self._decay_s, self._jerk_density, self._noise_variance
        )

    def extrapolate(self, horizon_s: float) -> Array:
        return _extrapolate(self._state, horizon_s, self._decay_s)


@compiled()
def _response(t_s: float, decay_s: float) -> tuple[float, float, float]:
    """The position, velocity and acceleration that a unit acceleration has become after t_s."""
    left = exp(-t_s / decay_s)
    velocity = decay_s * (1.0 - left)
    return decay_s * (t_s - velocity), velocity, left


@compiled()
def _extrapolate(state: Array, horizon_s: float, decay_s: float) -> Array:
    reach = _response(horizon_s, decay_s)[0]
    mean = np.empty(state.shape[1])
    for channel in range(len(mean)):
        mean[channel] = state[0, channel] + horizon_s * state[1, channel] + reach * state[2, channel]
    return mean


@compiled()
def _advance(rows: Array, step_s: float, response: tuple[float, float, float]) -> None:
    """Multiply by the transition matrix, in place."""
    for column in range(rows.shape[1]):
        rows[0, column] += step_s * rows[1, column] + response[0] * rows[2, column]
        rows[1, column] += response[1] * rows[2, column]
        rows[2, column] *= response[2]


@compiled()
def _filter(
    state: Array,
    covariance: Array,
    position: Array,
    step_s: float,
    decay_s: float,
    jerk_density: float,
    noise_variance: float,
) -> None:
    response = _response(step_s, decay_s)
    _advance(state, step_s, response)
    _advance(covariance, step_s, response)
    _advance(covariance.T, step_s, response)
    # Gauss-Legendre quadrature of the process noise: its closed form cancels badly at 1 ms.
    for node, weight in ((0.1127016654, 5 / 18), (0.5, 8 / 18), (0.8872983346, 5 / 18)):
        kick = _response(node * step_s, decay_s)
        for i in range(3):
            for j in range(3):
                covariance[i, j] += jerk_density * step_s * weight * kick[i] * kick[j]
    spread = (covariance[0, 0], covariance[1, 0], covariance[2, 0])
    total = spread[0] + noise_variance
    for channel in range(len(position)):
        surprise = (position[channel] - state[0, channel]) / total
        for i in range(3):
            state[i, channel] += spread[i] * surprise
    for i in range(3):
        for j in range(i + 1):
            covariance[i, j] = covariance[j, i] = covariance[i, j] - spread[i] * spread[j] / total
