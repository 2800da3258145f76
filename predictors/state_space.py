"""The one filter behind the linear family. Each method is a set of matrices, fitted away from the loop."""

from math import ceil
from typing import NamedTuple

import numpy as np

from predictors.base import Array, Context
from predictors.extrapolator import Extrapolator
from predictors.weights import Source, tensors_for

_STALE_S = 2.0  # After a longer gap, the old motion says nothing.
_LONGEST_HORIZON_S = 0.8  # Past the longest that an extrapolator asks for.
_ON_GRID = 1e-3  # A sample within this share of a step from a grid point is on it.
_SENSOR_VARIANCE = 1e-10  # The models take samples as exact. This only keeps the inverse finite.
# A weights file outside these limits could take all the memory or time.
_SHORTEST_STEP_S = 0.005
_LONGEST_STEP_S = 1.0
_MOST_STATES = 256

# With n states, w channels and m exogenous inputs.
_SHAPES: dict[str, tuple[int | str, ...]] = {
    "transition": ("n", "n"),
    "design": ("w", "n"),
    "noise": ("n", "n"),
    "start": ("n", "n"),
    "drive": ("n", "m"),
    "usual_inputs": ("m",),
    "step_s": (1,),
}


class System(NamedTuple):
    """A linear model in statsmodels' terms. At each step:

        state ← transition state + drive (inputs − usual_inputs) + noise
        position = first position + design state

    It covers as many channels as `design` has rows. Further channels get further copies of it.
    """

    transition: Array
    design: Array
    noise: Array  # Covariance.
    start: Array  # The state's covariance at the first sample.
    drive: Array
    usual_inputs: Array
    step_s: Array  # (1,)


class StateSpace(Extrapolator):
    """A Kalman filter on an even grid of times. A point on it with no sample near is skipped, as lost.

    Args:
        weights: A file from `farhand train`, or None for the shipped one.
        system: The model itself, in place of a file.
    """

    full_horizon_s = 0.5
    between = 0.1  # How freely motion bends within a step: from 0, a straight line, to 1, a random walk.

    def __init__(self, channels: int, weights: Source = None, system: System | None = None) -> None:
        super().__init__(channels)
        if system is None:
            tensors = tensors_for(self.trained_as, weights, _SHAPES)
            system = System(**{name: values.astype(float) for name, values in tensors.items()})
        self._system = system
        self._step_s = system.step_s.item()
        width = len(system.design)
        step_in_range = _SHORTEST_STEP_S <= self._step_s <= _LONGEST_STEP_S
        size_in_range = 1 <= width <= len(system.transition) <= _MOST_STATES
        if not (step_in_range and size_in_range):
            raise ValueError(f"{weights}: the model's step or size is out of range")
        self.exogenous_count = len(system.usual_inputs)
        self._padded = np.zeros((ceil(channels / width), width))  # A row of channels for each copy of the model.
        self._next_inputs = np.zeros(self.exogenous_count)
        self._responses: Array | None = None  # design × transitionᵏ, for each step k ahead.
        self._path: Array | None = None  # The forecast on the grid, until the next sample.
        self._newest_steps: float  # The newest sample's time, in steps from the first.
        self._position: Array
        self._gain: Array
        self._restart(0.0, np.zeros(channels))

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        if self.exogenous_count and context is not None and context.exogenous is not None:
            inputs = np.array(context.exogenous, np.float64, ndmin=1)
            if inputs.shape != (self.exogenous_count,):
                raise ValueError(f"expected {self.exogenous_count} exogenous signals, got shape {inputs.shape}")
            self._next_inputs = np.where(np.isfinite(inputs), inputs - self._system.usual_inputs, 0.0)
        if t_s - self.newest_s > _STALE_S:
            self._restart(t_s, position)
        sample_steps = (t_s - self._start_s) / self._step_s
        while self._steps + 1 <= sample_steps + _ON_GRID:
            self._step(self._at_next_point(sample_steps, position))
        self._newest_steps = sample_steps
        self._position = position
        self._path = None

    def extrapolate(self, horizon_s: float) -> Array:
        past_point = max(self._newest_steps - self._steps, 0.0)
        if self._path is None:
            self._path = self._through_newest_sample(self._grid_forecast(), past_point)
        whole, share = divmod(past_point + horizon_s / self._step_s, 1)
        before, after = self._path[int(whole) : int(whole) + 2]
        return before + share * (after - before)

    def _restart(self, t_s: float, position: Array) -> None:
        self._start_s = t_s
        self._steps = 0
        self._newest_steps = 0.0
        self._origin = position
        self._position = position
        self._state = np.zeros((len(self._system.start), len(self._padded)))
        self._covariance = self._system.start
        self._gain = np.zeros_like(self._system.design.T)
        self._inputs = self._next_inputs
        self._path = None

    def _at_next_point(self, sample_steps: float, position: Array) -> Array | None:
        """The position at the next grid point, between the last sample and this. None if neither is within a step."""
        point = self._steps + 1
        since_last = point - self._newest_steps
        if min(sample_steps - point, since_last) >= 1 - _ON_GRID:
            return None
        share = min(since_last / max(sample_steps - self._newest_steps, 1e-9), 1.0)
        return self._position + share * (position - self._position)

    def _step(self, position: Array | None) -> None:
        """One step of the Kalman filter. With no position, it only predicts."""
        system = self._system
        state = system.transition @ self._state
        if self.exogenous_count:
            state += (system.drive @ self._inputs)[:, None]
        covariance = system.transition @ self._covariance @ system.transition.T + system.noise
        if position is not None:
            design = system.design
            cross_covariance = design @ covariance
            innovation_covariance = cross_covariance @ design.T + _SENSOR_VARIANCE * np.eye(len(design))
            self._gain = cross_covariance.T @ np.linalg.inv(innovation_covariance)
            state += self._gain @ (self._by_copy(position - self._origin) - design @ state)
            covariance -= self._gain @ cross_covariance
            self._inputs = self._next_inputs
        self._state = state
        self._covariance = (covariance + covariance.T) / 2
        self._steps += 1

    def _by_copy(self, values: Array) -> Array:
        """From (channels,) to (width, copies)."""
        self._padded.flat[: self.channels] = values
        return self._padded.T

    def _by_channel(self, values: Array) -> Array:
        """From (steps, width, copies) to (steps, channels)."""
        return values.transpose(0, 2, 1).reshape(len(values), -1)[:, : self.channels]

    def _grid_forecast(self) -> Array:
        """Positions on the grid from its newest point, with the inputs held."""
        if self._responses is None:
            responses = [self._system.design]
            for _ in range(ceil(_LONGEST_HORIZON_S / self._step_s) + 2):
                responses.append(responses[-1] @ self._system.transition)
            self._responses = np.array(responses)
        positions = self._responses @ self._state
        if self.exogenous_count:
            driven = self._responses[:-1] @ (self._system.drive @ self._inputs)
            positions[1:] += np.cumsum(driven, axis=0)[..., None]
        return self._origin + self._by_channel(positions)

    def _through_newest_sample(self, path: Array, share: float) -> Array:
        """Bends `path` through the newest sample, which lies `share` of a step on and hints at the next innovation."""
        if share > _ON_GRID and self._responses is not None:
            error = self._position - path[0] - share * (path[1] - path[0])
            innovation = error / (share + self.between * (1 - share))
            path[1:] += self._by_channel(self._responses[:-1] @ (self._gain @ self._by_copy(innovation)))
        path[0] = (self._position - share * path[1]) / (1 - share)
        return path


def integrated(transition: Array, design: Array, noise: Array, start: Array, drive: Array, step_s: float) -> System:
    """A model of the steps between positions, with the positions added to its state."""
    width, size = design.shape
    widened = np.vstack([np.eye(size), design])  # A change of the old state, and what it adds to the positions.
    whole_transition = np.eye(size + width)
    whole_transition[:, :size] = widened @ transition
    return System(
        transition=whole_transition,
        design=np.eye(width, size + width, size),
        noise=widened @ noise @ widened.T,
        start=np.pad(start, (0, width)),
        drive=widened @ drive,
        usual_inputs=np.zeros(drive.shape[1]),
        step_s=np.array([step_s]),
    )


# In the equations, d(k) is the step between two positions on the grid, and e(k) is white noise.
# predictors/training/linear.py fits each with statsmodels.


class Ar(StateSpace):
    """Autoregression: d(k) = Σ aᵢ d(k − i) + e(k)."""

    trained_as = "ar"


class Ma(StateSpace):
    """Moving average: d(k) = e(k) + Σ bⱼ e(k − j)."""

    trained_as = "ma"


class Arma(StateSpace):
    """d(k) = Σ aᵢ d(k − i) + e(k) + Σ bⱼ e(k − j)."""

    trained_as = "arma"


class Arima(StateSpace):
    """ARMA on the change of the step, d(k) − d(k − 1)."""

    trained_as = "arima"


class Sarima(StateSpace):
    """ARMA with one more term a season back. Exogenous signals u add β · u(k) to the step (SARIMAX)."""

    trained_as = "sarima"


class Var(StateSpace):
    """Vector autoregression over the axes: d(k) = Σ Aᵢ d(k − i) + e(k)."""

    trained_as = "var"


class Varma(StateSpace):
    """d(k) = Σ Aᵢ d(k − i) + e(k) + M e(k − 1). Exogenous signals u add B u(k) (VARMAX)."""

    trained_as = "varma"


class Ses(StateSpace):
    """Simple exponential smoothing of the position x: level ← level + α (x − level). The forecast is the level."""

    trained_as = "ses"
    error_growth = 1.0
    between = 1.0


class HoltWinters(StateSpace):
    """Additive exponential smoothing: x(k + n) = level + (φ + … + φⁿ) trend + season(k + n), with φ ≤ 1."""

    trained_as = "holt-winters"
