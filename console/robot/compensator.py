"""The control paper's neural compensator: one hidden layer, trained by back-propagation every tick.

    v = W₂ σ(W₁ x)        ΔW(k) = η ∂(s·v)/∂W + α ΔW(k − 1)

x is the reference's position and velocity and the contact force, v (m/s²) is added to the servo's acceleration, and
s is the servo's own feedback term, which the network learns to take over. η is RATE and α is MOMENTUM.
"""

from math import tanh
from typing import Annotated

import numpy as np

from console.core.compiled import Record, kernel
from console.core.vec import ZERO, Vec, add_scaled, clamp, dot

INPUTS = 9
HIDDEN = 10
RATE = 0.001
MOMENTUM = 0.9
LARGEST_WEIGHT = 20.0
_FORCE_INPUT_N = 20.0  # Brings the force inputs to about ±1, like the others.
_OUT = INPUTS + 1
_Weights = Annotated[list[float], _OUT + 3]


class Unit(Record):
    weights: _Weights  # In from each input and from the bias, then out to x, y and z.
    steps: _Weights

    @kernel
    def outgoing(self) -> Vec:
        return (self.weights[_OUT], self.weights[_OUT + 1], self.weights[_OUT + 2])

    @kernel
    def nudge(self, index: int, gradient: float) -> None:
        self.steps[index] = RATE * gradient + MOMENTUM * self.steps[index]
        self.weights[index] = clamp(self.weights[index] + self.steps[index], -LARGEST_WEIGHT, LARGEST_WEIGHT)


class Compensator(Record):
    units: Annotated[list[Unit], HIDDEN + 1]  # The last is always on, and gives the outputs their bias.
    sensitivity: float  # How far the output moved on the last step, at most, for each unit of RATE times the signal.

    def __init__(self, seed: int) -> None:
        """Its output starts at zero."""
        for i, weights in enumerate(np.random.default_rng([seed, 2]).uniform(-0.2, 0.2, (HIDDEN, _OUT))):
            self.units[i].weights[:_OUT] = weights.tolist()

    @kernel
    def step(self, position_m: Vec, velocity_m_s: Vec, force_n: Vec, signal: Vec) -> Vec:
        """Return the acceleration to add, then learn from `signal`, the feedback term Kv ė + Kp e."""
        inputs = position_m + velocity_m_s + add_scaled(ZERO, force_n, 1 / _FORCE_INPUT_N) + (1.0,)
        output = ZERO
        input_power = 0.0
        for value in inputs:
            input_power += value * value
        self.sensitivity = 0.0
        for u in range(HIDDEN + 1):
            unit = self.units[u]
            total = 0.0
            for i in range(_OUT):
                total += unit.weights[i] * inputs[i]
            activity = tanh(total / 2) if u < HIDDEN else 1.0  # The paper's 2 / (1 + exp(-a)) - 1.
            output = add_scaled(output, unit.outgoing(), activity)
            slope = (1 - activity * activity) / 2
            self.sensitivity += activity**2 + dot(unit.outgoing(), unit.outgoing()) * slope**2 * input_power
            blame = dot(unit.outgoing(), signal) * slope
            for i in range(_OUT):
                unit.nudge(i, blame * inputs[i])
            for k in range(3):
                unit.nudge(_OUT + k, signal[k] * activity)
        return output
