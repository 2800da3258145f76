"""An autoregression on steps whose coefficients follow the signal, by recursive least squares with forgetting."""

import numpy as np

from predictors.base import Array
from predictors.state_space import StateSpace, integrated

_PRIOR_FADING = 0.9  # Until it has learnt otherwise, each step is this share of the last.
_FIRST_VARIANCE = 100.0  # Of the unseen steps before the first sample, over that of one innovation.


class Rls(StateSpace):
    """With d(k) the step from one grid point's position to the next:

        d(k) = a₁ d(k − 1) + … + aₚ d(k − p) + noise
        a minimises Σ λ^age (d(k) − a · past steps)² + ridge |a − (0.9, 0, …)|²

    The channels share the coefficients. It keeps the information matrix, which cannot wind up at rest.

    Args:
        order: p, how many past steps it reads.
        forgetting: λ, the share of its weight that a step keeps at each new one.
        prior: How many steps' worth of evidence it takes to leave a slowly fading velocity.
        rate_hz: The grid's rate.
    """

    def __init__(
        self, channels: int, order: int = 8, forgetting: float = 0.998, prior: float = 3.0, rate_hz: float = 30.0
    ) -> None:
        self._prior_coefficients = _PRIOR_FADING * np.eye(order)[0]
        self._forgetting = forgetting
        self._prior_steps = prior
        companion = np.eye(order, k=-1)
        companion[0] = self._prior_coefficients
        newest = np.eye(1, order)
        system = integrated(
            transition=companion,
            design=newest,
            noise=newest.T @ newest,
            start=_FIRST_VARIANCE * np.eye(order),
            drive=np.zeros((order, 0)),
            step_s=1 / rate_hz,
        )
        super().__init__(channels, system=system)
        self._products = np.zeros((order + 1, order + 1))  # Weighted sums, over the past steps and then the next.
        self._total_weight = np.zeros(1)
        self.adaptation = [self._products, self._total_weight]

    @property
    def coefficients(self) -> Array:
        """Newest step first."""
        return self._system.transition[0, :-1].copy()

    def _restart(self, t_s: float, position: Array) -> None:
        super()._restart(t_s, position)
        self._unbroken_steps = 0

    def _step(self, position: Array | None) -> None:
        past_steps = self._state[:-1]
        super()._step(position)
        self._unbroken_steps = 0 if position is None else self._unbroken_steps + 1
        # It learns only from steps that were measured, and not from rest.
        if self._unbroken_steps > len(past_steps) + 1 and past_steps.any():
            example = np.vstack([past_steps, self._state[:1]])
            self._products *= self._forgetting
            self._products += example @ example.T
            self._total_weight[0] = self._forgetting * self._total_weight[0] + self.channels
            self._solve()

    def _solve(self) -> None:
        products = self._products
        order = len(products) - 1
        # The ridge scales with the squared change between steps, so that it suits any unit. It is never zero.
        roughness = products[0, 0] - 2 * products[0, -1] + products[-1, -1] + 1e-6 * products[0, 0]
        ridge = self._prior_steps * roughness / self._total_weight[0] + 1e-30
        information = products[:-1, :-1] + ridge * np.eye(order)
        fitted = np.linalg.solve(information, products[:-1, -1] + ridge * self._prior_coefficients)
        # An unstable fit would run away over the horizon, so its poles are pulled in.
        poles = np.roots(np.append(1.0, -fitted))
        radius = np.abs(poles).max(initial=1.0)
        # The first row makes the next step, and the last adds it to the position.
        self._system.transition[[0, -1], :-1] = fitted / radius ** np.arange(1, order + 1)
        self._responses = None
