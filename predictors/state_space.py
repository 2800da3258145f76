"""The one filter behind the linear family. Each method is a set of matrices, fitted away from the loop."""

from math import ceil
from typing import NamedTuple

import numpy as np

from predictors.base import Array, Context
from predictors.extrapolator import Extrapolator
from predictors.weights import Source, tensors_for

_STALE_S = 2.0
_REACH_S = 0.8  # Past the longest horizon that an extrapolator asks for.
_ON_GRID = 1e-3  # Of a step.

_SHAPES: dict[str, tuple[int | str, ...]] = {
    "transition": ("n", "n"), "design": ("w", "n"), "noise": ("n", "n"), "start": ("n", "n"),
    "drive": ("n", "m"), "usual_inputs": ("m",), "step_s": (1,),
}  # fmt: skip


class System(NamedTuple):
    """state ← transition state + drive (inputs − usual) + noise, and position = origin + design state.

    It covers as many channels as `design` has rows. Further channels get further copies of it.
    """

    transition: Array
    design: Array
    noise: Array  # Covariance.
    start: Array  # The state's covariance at the first sample.
    drive: Array
    usual_inputs: Array
    step_s: Array


class StateSpace(Extrapolator):
    """A Kalman filter on an even grid of times. A point on it with no sample near is skipped, as lost."""

    full_horizon_s = 0.5
    between = 0.1  # How freely motion bends within a step: from 0, a straight line, to 1, a random walk.

    def __init__(self, channels: int, weights: Source = None, system: System | None = None) -> None:
        super().__init__(channels)
        if system is None:
            system = System(**{k: v.astype(float) for k, v in tensors_for(self.trained_as, weights, _SHAPES).items()})
        self._system = system
        self._step_s = system.step_s.item()
        if not (0.005 <= self._step_s <= 1 and 1 <= len(system.design) <= len(system.transition) <= 256):
            raise ValueError(f"{weights}: the model's step or size is out of range")
        self.exogenous_count = len(system.usual_inputs)
        self._padded = np.zeros((ceil(channels / len(system.design)), len(system.design)))
        self._inputs = self._next_inputs = np.zeros(self.exogenous_count)
        self._reach: Array | None = None
        self._path: Array | None = None
        self._at: float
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
        at = (t_s - self._start_s) / self._step_s
        while (point := self._steps + 1) <= at + _ON_GRID:
            near = min(at - point, point - self._at) < 1 - _ON_GRID
            share = min((point - self._at) / max(at - self._at, 1e-9), 1.0)
            self._step(self._position + share * (position - self._position) if near else None)
        self._at = at
        self._position = position
        self._path = None

    def extrapolate(self, horizon_s: float) -> Array:
        if self._path is None:
            self._path = self._bent(self._ahead())
        whole, share = divmod(max(self._at - self._steps, 0.0) + horizon_s / self._step_s, 1)
        here, there = self._path[int(whole) : int(whole) + 2]
        return here + share * (there - here)

    def _restart(self, t_s: float, position: Array) -> None:
        self._start_s = t_s
        self._steps = 0
        self._at = 0.0
        self._origin = self._position = position
        self._state = np.zeros((len(self._system.start), len(self._padded)))
        self._covariance = self._system.start
        self._gain = np.zeros_like(self._system.design.T)
        self._inputs = self._next_inputs
        self._path = None

    def _step(self, position: Array | None) -> None:
        transition, design, noise, _, drive = self._system[:5]
        state = transition @ self._state
        if self.exogenous_count:
            state += (drive @ self._inputs)[:, None]
        covariance = transition @ self._covariance @ transition.T + noise
        if position is not None:
            spread = design @ covariance
            self._gain = spread.T @ np.linalg.inv(spread @ design.T + 1e-10 * np.eye(len(design)))
            state += self._gain @ (self._blocks(position - self._origin) - design @ state)
            covariance -= self._gain @ spread
            self._inputs = self._next_inputs
        self._state = state
        self._covariance = (covariance + covariance.T) / 2
        self._steps = self._steps + 1

    def _blocks(self, values: Array) -> Array:
        self._padded.flat[: self.channels] = values
        return self._padded.T

    def _channels(self, blocks: Array) -> Array:
        return blocks.transpose(0, 2, 1).reshape(len(blocks), -1)[:, : self.channels]

    def _ahead(self) -> Array:
        """Positions on the grid from its newest point, with the inputs held."""
        if self._reach is None:
            rows = [self._system.design]
            for _ in range(ceil(_REACH_S / self._step_s) + 2):
                rows.append(rows[-1] @ self._system.transition)
            self._reach = np.array(rows)
        blocks = self._reach @ self._state
        if self.exogenous_count:
            blocks[1:] += np.cumsum(self._reach[:-1] @ (self._system.drive @ self._inputs), axis=0)[..., None]
        return self._origin + self._channels(blocks)

    def _bent(self, path: Array) -> Array:
        """Through the newest sample, which is usually between two points, and hints at the next surprise."""
        share = max(self._at - self._steps, 0.0)
        if share > _ON_GRID and self._reach is not None:
            surprise = (self._position - path[0] - share * (path[1] - path[0])) / (share + self.between * (1 - share))
            path[1:] += self._channels(self._reach[:-1] @ (self._gain @ self._blocks(surprise)))
        path[0] = (self._position - share * path[1]) / (1 - share)
        return path


def integrated(transition: Array, design: Array, noise: Array, start: Array, drive: Array, step_s: float) -> System:
    """A model of the steps between positions, with the positions added to its state."""
    width, size = design.shape
    both = np.vstack([np.eye(size), design])
    whole = np.eye(size + width)
    whole[:, :size] = both @ transition
    inputs = np.zeros(drive.shape[1])
    position = np.eye(width, size + width, size)
    return System(
        whole, position, both @ noise @ both.T, np.pad(start, (0, width)), both @ drive, inputs, np.array([step_s])
    )


class Ar(StateSpace):
    trained_as = "ar"


class Ma(StateSpace):
    trained_as = "ma"


class Arma(StateSpace):
    trained_as = "arma"


class Arima(StateSpace):
    trained_as = "arima"


class Sarima(StateSpace):
    trained_as = "sarima"


class Var(StateSpace):
    trained_as = "var"


class Varma(StateSpace):
    trained_as = "varma"


class Ses(StateSpace):
    trained_as = "ses"
    error_growth = between = 1.0


class HoltWinters(StateSpace):
    trained_as = "holt-winters"
