"""A Kalman filter on Singer's model: position, velocity, and an acceleration that decays."""

from math import exp

import numpy as np

from predictors.base import Array, Context
from predictors.compiling import compiled
from predictors.extrapolator import Extrapolator

_STALE_S = 2.0  # After a longer gap, the old motion says nothing.
_POSITION = 0  # The state's rows.
_VELOCITY = 1
_ACCELERATION = 2
_STATES = 3
# The first sample gives the position alone. These are the state's variances then, over the sensor's.
_FIRST_VARIANCES = (1.0, 1e8, 1e7)
_GAUSS_LEGENDRE = ((0.1127016654, 5 / 18), (0.5, 8 / 18), (0.8872983346, 5 / 18))  # Nodes and weights on [0, 1].


class Kalman(Extrapolator):
    """Each channel follows Singer's model of a manoeuvring target:

        dx/dt = v,   dv/dt = a,   da/dt = −a / τ + white noise
        x(t + h) = x + h v + τ (h − τ (1 − exp(−h / τ))) a

    Only the ratio of `jerk_density` to `noise` squared shapes the forecast, so any unit works.

    Args:
        decay_s: τ, how long an acceleration lasts.
        jerk_density: The white noise's spectral density, in m²/s⁵ for samples in metres.
        noise: The standard deviation of a sample's error, in m.
    """

    def __init__(self, channels: int, decay_s: float = 0.025, jerk_density: float = 20.0, noise: float = 1e-4) -> None:
        super().__init__(channels)
        self._decay_s = decay_s
        self._jerk_density = jerk_density
        self._noise_variance = noise**2
        self._state = np.zeros((_STATES, channels))
        self._covariance = np.zeros((_STATES, _STATES))  # The channels share their sample times, and so this.
        # Compiles now, not in the caller's loop.
        self.update(0.0, np.zeros(channels), None)
        _filter(self._state, self._covariance, np.zeros(channels), 1.0, decay_s, 1.0, 1.0)
        self.extrapolate(0.0)

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        step_s = t_s - self.newest_s
        if step_s > _STALE_S:  # Also true of the first sample.
            self._state[:] = 0.0
            self._state[_POSITION] = position
            self._covariance[:] = np.diag(_FIRST_VARIANCES) * self._noise_variance
            return
        _filter(
            self._state, self._covariance, position, step_s, self._decay_s, self._jerk_density, self._noise_variance
        )

    def extrapolate(self, horizon_s: float) -> Array:
        return _extrapolate(self._state, horizon_s, self._decay_s)


@compiled()
def _response(t_s: float, decay_s: float) -> tuple[float, float, float]:
    """The position, velocity and acceleration that a unit acceleration has become after t_s."""
    acceleration = exp(-t_s / decay_s)
    velocity = decay_s * (1.0 - acceleration)
    position = decay_s * (t_s - velocity)
    return position, velocity, acceleration


@compiled()
def _extrapolate(state: Array, horizon_s: float, decay_s: float) -> Array:
    travel = _response(horizon_s, decay_s)[_POSITION]
    mean = np.empty(state.shape[1])
    for c in range(len(mean)):
        mean[c] = state[_POSITION, c] + horizon_s * state[_VELOCITY, c] + travel * state[_ACCELERATION, c]
    return mean


@compiled()
def _advance(rows: Array, step_s: float, response: tuple[float, float, float]) -> None:
    """Multiply by the transition matrix, in place."""
    for column in range(rows.shape[1]):
        acceleration = rows[_ACCELERATION, column]
        rows[_POSITION, column] += step_s * rows[_VELOCITY, column] + response[_POSITION] * acceleration
        rows[_VELOCITY, column] += response[_VELOCITY] * acceleration
        rows[_ACCELERATION, column] *= response[_ACCELERATION]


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
    # Predict: x ← F x and P ← F P Fᵀ + Q.
    response = _response(step_s, decay_s)
    _advance(state, step_s, response)
    _advance(covariance, step_s, response)
    _advance(covariance.T, step_s, response)
    for node, weight in _GAUSS_LEGENDRE:  # Q is integrated numerically, since its closed form cancels badly at 1 ms.
        impulse = _response(node * step_s, decay_s)
        for i in range(_STATES):
            for j in range(_STATES):
                covariance[i, j] += jerk_density * step_s * weight * impulse[i] * impulse[j]

    # Correct, with the gain K = P Hᵀ / S. H picks the position.
    with_position = (covariance[0, _POSITION], covariance[1, _POSITION], covariance[2, _POSITION])
    innovation_variance = with_position[_POSITION] + noise_variance
    for c in range(len(position)):
        scaled_innovation = (position[c] - state[_POSITION, c]) / innovation_variance
        for i in range(_STATES):
            state[i, c] += with_position[i] * scaled_innovation
    for i in range(_STATES):
        for j in range(i + 1):
            covariance[i, j] -= with_position[i] * with_position[j] / innovation_variance
            covariance[j, i] = covariance[i, j]
