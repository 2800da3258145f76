"""A line of points that kernels can walk along."""

from math import inf

import numpy as np

from console.core.compiled import Array, Doubles, Record, doubles, kernel
from console.core.vec import Vec, clamp, distance, dot, mix, sub, take, unit


def resampled(points_m: Array, step_m: float) -> tuple[Array, float]:
    """The same line with its points about this far apart, and its length."""
    run_m = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points_m, axis=0), axis=1))])
    at_m = np.linspace(0, run_m[-1], round(run_m[-1] / step_m) + 1)
    return np.column_stack([np.interp(at_m, run_m, column) for column in points_m.T]), float(run_m[-1])


class Path(Record):
    """A place on it is a share: 0 at the first point and 1 at the last, in equal steps."""

    points_m: Doubles
    steps: int

    def __init__(self, points_m: Array) -> None:
        self.points_m = doubles(np.array(points_m, order="C"))
        self.steps = len(points_m) - 1

    @kernel
    def point_m(self, index: int) -> Vec:
        return take(self.points_m, 3 * index)

    @kernel
    def at(self, share: float) -> Vec:
        place = clamp(share, 0.0, 1.0) * self.steps
        index = min(int(place), self.steps - 1)
        return mix(self.point_m(index), self.point_m(index + 1), place - index)

    @kernel
    def tangent(self, share: float) -> Vec:
        """It turns smoothly across the points."""
        return unit(sub(self.at(share + 0.5 / self.steps), self.at(share - 0.5 / self.steps)))

    @kernel
    def nearest(self, position_m: Vec) -> tuple[float, float]:
        """The share of the nearest place, and the distance to it."""
        nearest_share = 0.0
        nearest_m = inf
        for index in range(self.steps):
            start_m = self.point_m(index)
            end_m = self.point_m(index + 1)
            step_m = sub(end_m, start_m)
            part = clamp(dot(sub(position_m, start_m), step_m) / dot(step_m, step_m), 0.0, 1.0)
            off_m = distance(position_m, mix(start_m, end_m, part))
            if off_m < nearest_m:
                nearest_share = (index + part) / self.steps
                nearest_m = off_m
        return nearest_share, nearest_m
