"""The prior network's forward pass, compiled, so that the default predictor needs no torch."""

from itertools import pairwise
from math import ceil, exp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predictors.base import Array
from predictors.compiling import compiled
from predictors.hybrid.features import BASES, INPUTS, Floats, Records
from predictors.window import DEVIATION, KNOTS, MEAN

WIDTHS = (192, 160, 64)  # Of the hidden layers.
MOST_LOG_DEVIATION = 8.0
_SIZES = (INPUTS, *WIDTHS, (BASES + 1) * KNOTS)
SHAPES = {
    f"layers.{i}.{part}": shape
    for i, (inputs, outputs) in enumerate(pairwise(_SIZES))
    for part, shape in (("weight", (outputs, inputs)), ("bias", (outputs,)))
}
_BLOCK = 3  # This many channels share one reading of the weights.


class Prior:
    """A multilayer perceptron. For each knot h it gives a share of each base forecast, and a log deviation:

    rate(h) = Σ share(b, h) base(b, h),   deviation(h) = deviation_unit × exp(log deviation(h))
    """

    def __init__(self, tensors: dict[str, NDArray[Any]], channels: int) -> None:
        self._weights = np.concatenate([tensors[name].ravel() for name in SHAPES]).astype(np.float32)
        rows = ceil(channels / _BLOCK) * _BLOCK
        self._values = np.zeros((len(_SIZES), rows, max(_SIZES)), np.float32)  # The inputs, then each layer's output.
        self.hidden = self._values[-2, :channels, : WIDTHS[-1]]

    def run(self, inputs: Floats, moment: Records, rates: Array) -> None:
        """Sets the mean and the deviation of the rates, and `hidden`."""
        _run(self._weights, self._values, inputs, moment, rates)


@compiled(fastmath=True)
def _run(weights: Floats, values: Floats, inputs: Floats, moment: Records, rates: Array) -> None:
    channels = len(inputs)
    for c in range(channels):
        for i in range(INPUTS):
            values[0, c, i] = inputs[c, i]
    start = 0
    for layer in range(len(_SIZES) - 1):
        width = _SIZES[layer]
        count = _SIZES[layer + 1]
        _linear(weights[start:], width, count, values[layer], values[layer + 1])
        if layer < len(WIDTHS):
            for c in range(channels):
                _hardswish(values[layer + 1, c], count)
        start += (width + 1) * count
    for c in range(channels):
        outputs = values[-1, c]
        now = moment[c]
        for h in range(KNOTS):
            rates[MEAN, c, h] = 0.0
            for base in range(BASES):
                rates[MEAN, c, h] += outputs[base * KNOTS + h] * now.bases[base, h]
            log_deviation = min(max(outputs[BASES * KNOTS + h], -MOST_LOG_DEVIATION), MOST_LOG_DEVIATION)
            rates[DEVIATION, c, h] = now.deviation_unit * exp(log_deviation)


@compiled(fastmath=True, inline="always")
def _linear(weights: Floats, width: int, count: int, inputs: Floats, outputs: Floats) -> None:
    """outputs = W inputs + b. `weights` starts with W, which is (count, width), and then b.

    Reading the weights takes most of the time, so each pass sums two outputs for three channels.
    """
    biases = count * width
    for c in range(0, len(inputs), _BLOCK):
        x = inputs[c]
        y = inputs[c + 1]
        z = inputs[c + 2]
        for j in range(0, count, 2):
            first = weights[j * width :]
            second = weights[(j + 1) * width :]
            x1 = y1 = z1 = weights[biases + j]
            x2 = y2 = z2 = weights[biases + j + 1]
            for i in range(width):
                x1 += first[i] * x[i]
                y1 += first[i] * y[i]
                z1 += first[i] * z[i]
                x2 += second[i] * x[i]
                y2 += second[i] * y[i]
                z2 += second[i] * z[i]
            outputs[c, j] = x1
            outputs[c + 1, j] = y1
            outputs[c + 2, j] = z1
            outputs[c, j + 1] = x2
            outputs[c + 1, j + 1] = y2
            outputs[c + 2, j + 1] = z2


@compiled(fastmath=True, inline="always")
def _hardswish(row: Floats, count: int) -> None:
    """x ← x × clip(x / 6 + 1 / 2, 0, 1). The constants are float32, or numba would work in float64."""
    for j in range(count):
        gate = row[j] * np.float32(1 / 6) + np.float32(0.5)
        row[j] *= min(max(gate, np.float32(0)), np.float32(1))
