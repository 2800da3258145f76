"""The prior network's forward pass, compiled, so that the default predictor needs no torch."""

from itertools import pairwise
from math import exp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predictors.base import Array
from predictors.compiling import compiled
from predictors.hybrid.features import BASES, INPUTS, Records
from predictors.window import KNOTS

WIDTHS = (192, 160, 64)
_SIZES = (INPUTS, *WIDTHS, (BASES + 1) * KNOTS)
SHAPES = {
    f"layers.{i}.{part}": shape
    for i, (inputs, outputs) in enumerate(pairwise(_SIZES))
    for part, shape in (("weight", (outputs, inputs)), ("bias", (outputs,)))
}
Floats = NDArray[np.float32]


class Prior:
    def __init__(self, tensors: dict[str, NDArray[Any]], channels: int) -> None:
        self._weights = np.concatenate([tensors[name].ravel() for name in SHAPES]).astype(np.float32)
        # Each layer's output. Rows come in threes, which share one reading of the weights.
        self._values = np.zeros((len(_SIZES), -(-channels // 3) * 3, max(_SIZES)), np.float32)
        self.hidden = self._values[-2, :channels, : WIDTHS[-1]]

    def run(self, inputs: Floats, moment: Records, rates: Array) -> None:
        """Sets the mean and the deviation of the rates, and `hidden`."""
        _run(self._weights, self._values, inputs, moment, rates)


@compiled(fastmath=True)
def _run(weights: Floats, values: Floats, inputs: Floats, moment: Records, rates: Array) -> None:
    for c in range(len(inputs)):
        for i in range(INPUTS):
            values[0, c, i] = inputs[c, i]
    at = 0
    for layer in range(len(_SIZES) - 1):
        width = _SIZES[layer]
        count = _SIZES[layer + 1]
        for c in range(0, values.shape[1], 3):
            x = values[layer, c]
            y = values[layer, c + 1]
            z = values[layer, c + 2]
            out = values[layer + 1]
            for j in range(0, count, 2):
                one = weights[at + j * width :]
                two = weights[at + (j + 1) * width :]
                x1 = y1 = z1 = weights[at + count * width + j]
                x2 = y2 = z2 = weights[at + count * width + j + 1]
                for i in range(width):
                    x1, y1, z1 = x1 + one[i] * x[i], y1 + one[i] * y[i], z1 + one[i] * z[i]
                    x2, y2, z2 = x2 + two[i] * x[i], y2 + two[i] * y[i], z2 + two[i] * z[i]
                out[c, j] = x1
                out[c + 1, j] = y1
                out[c + 2, j] = z1
                out[c, j + 1] = x2
                out[c + 1, j + 1] = y2
                out[c + 2, j + 1] = z2
        for c in range(len(inputs) if layer < len(WIDTHS) else 0):
            row = values[layer + 1, c]
            for j in range(count):  # Hardswish.
                row[j] *= min(max(row[j] * np.float32(1 / 6) + np.float32(0.5), np.float32(0)), np.float32(1))
        at += (width + 1) * count
    for c in range(len(inputs)):
        shares = values[-1, c]
        now = moment[c]
        for h in range(KNOTS):
            rates[0, c, h] = 0.0
            for base in range(BASES):
                rates[0, c, h] += shares[base * KNOTS + h] * now.bases[base, h]
            rates[1, c, h] = now.doubt * exp(min(max(shares[BASES * KNOTS + h], -8.0), 8.0))
