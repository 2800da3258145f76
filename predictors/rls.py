"""An autoregression on steps whose coefficients follow the signal, by recursive least squares with forgetting."""

import numpy as np

from predictors.base import Array
from predictors.state_space import StateSpace, integrated


class Rls(StateSpace):
    """The channels share the coefficients. It keeps the information matrix, which cannot wind up at rest.

    `prior` is how many steps' worth of evidence it takes to leave a slowly fading velocity.
    """

    def __init__(
        self, channels: int, order: int = 8, forgetting: float = 0.998, prior: float = 3.0, rate_hz: float = 30.0
    ) -> None:
        self._first = 0.9 * np.eye(order)[0]
        self._forgetting = forgetting
        self._prior = prior
        companion = np.eye(order, k=-1)
        newest = np.eye(1, order)
        companion[0] = self._first
        system = integrated(
            companion, newest, newest.T @ newest, 100 * np.eye(order), np.zeros((order, 0)), 1 / rate_hz
        )
        super().__init__(channels, system=system)
        # Products of the past steps and the next, and the weight of the steps so far.
        self._sums = np.zeros((order + 1, order + 1))
        self._count = np.zeros(1)
        self.adaptation = [self._sums, self._count]

    @property
    def coefficients(self) -> Array:
        """Newest step first."""
        return self._system.transition[0, :-1].copy()

    def _restart(self, t_s: float, position: Array) -> None:
        super()._restart(t_s, position)
        self._run = 0  # Steps in a row with no loss.

    def _step(self, position: Array | None) -> None:
        past = self._state[:-1]
        super()._step(position)
        self._run = 0 if position is None else self._run + 1
        if self._run > len(past) + 1 and past.any():
            rows = np.vstack([past, self._state[:1]])
            self._sums *= self._forgetting
            self._sums += rows @ rows.T
            self._count[0] = self._forgetting * self._count[0] + self.channels
            self._solve()

    def _solve(self) -> None:
        sums = self._sums
        roughness = sums[0, 0] - 2 * sums[0, -1] + sums[-1, -1] + 1e-6 * sums[0, 0]
        ridge = self._prior * roughness / self._count[0] + 1e-30
        fitted = np.linalg.solve(sums[:-1, :-1] + ridge * np.eye(len(sums) - 1), sums[:-1, -1] + ridge * self._first)
        # An unstable fit would run away over the horizon, so its poles are pulled in.
        radius = np.abs(np.roots(np.append(1.0, -fitted))).max(initial=1.0)
        self._system.transition[[0, -1], :-1] = fitted / radius ** np.arange(1, len(fitted) + 1)
        self._reach = None
