"""Three-vectors as tuples: several times quicker than numpy at this size, and safe to put in packets."""

from math import hypot

Vec = tuple[float, float, float]
Quat = tuple[float, float, float, float]  # w, x, y, z

ZERO: Vec = (0.0, 0.0, 0.0)
NO_TURN: Quat = (1.0, 0.0, 0.0, 0.0)


def add(a: Vec, b: Vec) -> Vec:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def sub(a: Vec, b: Vec) -> Vec:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def mul(a: Vec, k: float) -> Vec:
    return (a[0] * k, a[1] * k, a[2] * k)


def add_scaled(a: Vec, b: Vec, k: float) -> Vec:
    return (a[0] + b[0] * k, a[1] + b[1] * k, a[2] + b[2] * k)


def mix(a: Vec, b: Vec, share: float) -> Vec:
    """The point that lies `share` of the way from a to b."""
    x, y, z = a
    return (x + (b[0] - x) * share, y + (b[1] - y) * share, z + (b[2] - z) * share)


def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def across(a: Vec, direction: Vec) -> Vec:
    """The part of `a` at right angles to a unit direction."""
    return add_scaled(a, direction, -dot(a, direction))


def unit(a: Vec) -> Vec:
    return mul(a, 1.0 / hypot(*a))


def capped(a: Vec, length: float) -> Vec:
    """`a`, shortened to `length` if it is longer."""
    size = hypot(*a)
    return a if size <= length else mul(a, length / size)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def compose(a: Quat, b: Quat) -> Quat:
    """The rotation b followed by a."""
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


def inverse(q: Quat) -> Quat:
    return (q[0], -q[1], -q[2], -q[3])
