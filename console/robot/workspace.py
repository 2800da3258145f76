"""Where the tool may go: a box about its start, cut by the arm's reach."""

import numpy as np

from console.core.compiled import Array, Record, kernel
from console.core.vec import Vec, add, add_scaled, capped, clamp, distance, sub


class Workspace(Record):
    low_m: Vec
    high_m: Vec
    shoulder_m: Vec
    reach_m: float

    def __init__(self, home_m: Vec, half_size_mm: Vec, shoulder_m: Vec, reach_m: float) -> None:
        self.low_m = add_scaled(home_m, half_size_mm, -0.001)
        self.high_m = add_scaled(home_m, half_size_mm, 0.001)
        self.shoulder_m = shoulder_m
        self.reach_m = reach_m

    def holds(self, points_m: Array) -> bool:
        within = np.linalg.norm(points_m - self.shoulder_m[:], axis=1) <= self.reach_m + 1e-9
        return bool(within.all() and (points_m >= self.low_m[:]).all() and (points_m <= self.high_m[:]).all())

    @kernel
    def nearest(self, position_m: Vec) -> Vec:
        x, y, z = position_m
        x0, y0, z0 = self.low_m
        x1, y1, z1 = self.high_m
        inside_m = (clamp(x, x0, x1), clamp(y, y0, y1), clamp(z, z0, z1))
        if distance(inside_m, self.shoulder_m) > self.reach_m:
            return add(self.shoulder_m, capped(sub(inside_m, self.shoulder_m), self.reach_m))
        return inside_m
