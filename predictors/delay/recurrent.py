"""A recurrent network for the delay (after Belhaj and Tagina)."""

import numpy as np

from predictors.base import Array
from predictors.delay.series import MOST_STEPS, DelayPredictor
from predictors.neural import load_network
from predictors.weights import Source

LENGTH = 48  # The measurements that it reads.


def readings(recent: Array) -> tuple[Array, Array]:
    """From (n, LENGTH) delays: the network's (n, 2, LENGTH) input, and the unit of its output."""
    level = np.median(recent, axis=1, keepdims=True)
    spread = np.abs(recent - level).mean(axis=1, keepdims=True) + 1e-6 * np.abs(level) + 1e-12
    steps = np.diff(recent, axis=1, prepend=recent[:, :1])
    return np.arcsinh(np.stack([(recent - level) / spread, steps / spread], axis=1)), spread


class Rnn(DelayPredictor):
    """T(k + n) = T(k) + s f(recent delays, n), where f is an LSTM and s the delays' mean distance from their median."""

    trained_as = "delay-rnn"

    def __init__(self, channels: int, weights: Source = None) -> None:
        super().__init__(channels)
        self._network = load_network(self.trained_as, weights)

    def ahead(self, window: Array) -> Array:
        recent = window[-LENGTH:, 0]
        padded = np.pad(recent, (LENGTH - len(recent), 0), "median")
        past, unit = readings(padded[None])
        changes, _ = self._network.infer(past)
        return recent[-1] + unit[0] * changes[0, :MOST_STEPS]
