"""First-order Taylor extrapolation: x(t + h) = x(t) + h v(t)."""

from collections import deque

import numpy as np

from predictors.base import Array, Context
from predictors.extrapolator import Extrapolator

_SHORTEST_SPAN_S = 1e-6  # With one sample the span is zero, and so is the slope.


class Linear(Extrapolator):
    """The velocity is the context's, or else the slope between two samples.

    Args:
        baseline_s: The least time between those two. Neighbouring samples at 1 kHz would give mostly encoder noise.
    """

    def __init__(self, channels: int, baseline_s: float = 0.02) -> None:
        super().__init__(channels)
        self._baseline_s = baseline_s
        self._recent: deque[tuple[float, Array]] = deque()
        self._context: Context | None = None

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        self._recent.append((t_s, position))
        while len(self._recent) > 2 and t_s - self._recent[1][0] >= self._baseline_s:
            self._recent.popleft()
        self._context = context

    def extrapolate(self, horizon_s: float) -> Array:
        _, newest = self._recent[-1]
        return newest + horizon_s * self._velocity()

    def _velocity(self) -> Array:
        if self._context is not None and self._context.velocity is not None:
            given = np.asarray(self._context.velocity, dtype=np.float64)
            if np.isfinite(given).all():
                return given
        first_s, first = self._recent[0]
        last_s, last = self._recent[-1]
        return (last - first) / max(last_s - first_s, _SHORTEST_SPAN_S)
