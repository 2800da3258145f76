"""The geometry that tasks are made of. MuJoCo collides it, and the window draws it."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from console.core.compiled import Array
from console.core.vec import Vec

# What a shape is to the operator, which decides its colour.
Role = Literal["solid", "tissue", "tool", "target", "next", "done", "wrong", "ghost", "truth"]
RING_SIDES = 16
_DIRECTIONS = {"x": (-1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}
# By the hand's axes, the base's axes that serve as along, up and deep.
_ORDERS = {"xyz": "yzx", "yz": "yzx", "xz": "xzy", "xy": "yxz"}
_PRESSING_ORDERS = {"x": "yxz", "y": "xyz", "z": "yzx"}  # A single axis is up...
_MOVING_ORDERS = {"x": "xzy", "y": "yzx", "z": "zyx"}  # ...or along.


class Tube(NamedTuple):
    """Capsules along a line of points. One point is a ball, and with no radius it is only a drawn line."""

    points_m: Array
    radius_m: float = 0.0
    role: Role = "solid"
    hollow: bool = False  # A ball that is drawn as its outline, since the tool goes inside it.


class Box(NamedTuple):
    """A box along the base's axes."""

    centre_m: Array
    half_m: Array
    role: Role = "solid"


class Label(NamedTuple):
    """Text beside a point."""

    point_m: Array
    text: str
    role: Role = "solid"


Shape = Tube | Box | Label


class Plane(NamedTuple):
    """An endless flat surface. Its unit normal points towards free space."""

    point_m: Array
    normal: Array


class Frame(NamedTuple):
    """A task's directions. With two axes the hand cannot move in `deep`, and with one, only in `along` or `up`."""

    origin_m: Array
    along: Array
    up: Array
    deep: Array

    def at(self, along_m: ArrayLike = 0.0, up_m: ArrayLike = 0.0, deep_m: ArrayLike = 0.0) -> Array:
        """One point, or a row for each of many."""
        return self.origin_m + np.stack(np.broadcast_arrays(along_m, up_m, deep_m), -1) @ self._directions()

    def _directions(self) -> Array:
        return np.array([self.along, self.up, self.deep])

    def box(self, top_m: Array, along_m: float, deep_m: float, role: Role, thickness_m: float = 0.012) -> Box:
        """A flat box under the point `top_m`."""
        half_m = np.abs(np.array([along_m, thickness_m, deep_m]) @ self._directions()) / 2
        return Box(top_m - self.up * thickness_m / 2, half_m, role)


def frame_on(axes: str, origin_m: Vec, pressing: bool) -> Frame:
    """Up is z if the hand has it, or else away from an operator who faces the robot."""
    orders = _ORDERS | (_PRESSING_ORDERS if pressing else _MOVING_ORDERS)
    order = orders[axes]
    along, up, deep = (np.array(_DIRECTIONS[axis]) for axis in order)
    return Frame(np.array(origin_m), along, up, -deep if order[2] == "x" else deep)


def circle(centre_m: Array, radius_m: float, first: Array, second: Array, sides: int = 32) -> Array:
    """A closed line in the plane of two unit directions."""
    angle_rad = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    return centre_m + radius_m * (np.cos(angle_rad) * first + np.sin(angle_rad) * second)


def ring(inner_m: float, tube_m: float, first: Array, second: Array) -> Tube:
    """About the origin. Its flat sides are `inner_m` from the centre."""
    corner_m = (inner_m + tube_m) / np.cos(np.pi / RING_SIDES)
    return Tube(circle(np.zeros(3), corner_m, first, second, RING_SIDES), tube_m, "tool")


def vec(values: ArrayLike) -> Vec:
    """Three numbers as the tuple that records and steps take."""
    x, y, z = np.asarray(values, float).tolist()
    return x, y, z
