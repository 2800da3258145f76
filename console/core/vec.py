"""Three-vectors and quaternions as tuples, for kernels and for Python."""

from math import atan2, cos, sin, sqrt
from typing import Any

from console.core.compiled import shared

Vec = tuple[float, float, float]
Quat = tuple[float, float, float, float]  # w, x, y, z

ZERO: Vec = (0.0, 0.0, 0.0)
NO_ROTATION: Quat = (1.0, 0.0, 0.0, 0.0)
_TINY = 1e-12  # Stands for zero in a divisor.


@shared
def add(a: Vec, b: Vec) -> Vec:
    """a + b."""
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


@shared
def sub(a: Vec, b: Vec) -> Vec:
    """a − b."""
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


@shared
def mul(a: Vec, k: float) -> Vec:
    """k a."""
    return (a[0] * k, a[1] * k, a[2] * k)


@shared
def add_scaled(a: Vec, b: Vec, k: float) -> Vec:
    """a + k b."""
    return (a[0] + b[0] * k, a[1] + b[1] * k, a[2] + b[2] * k)


@shared
def mix(a: Vec, b: Vec, share: float) -> Vec:
    """The point that lies `share` of the way from a to b."""
    x, y, z = a
    return (x + (b[0] - x) * share, y + (b[1] - y) * share, z + (b[2] - z) * share)


@shared
def dot(a: Vec, b: Vec) -> float:
    """The scalar product a · b."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@shared
def cross(a: Vec, b: Vec) -> Vec:
    """The vector product a × b."""
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@shared
def length(a: Vec) -> float:
    """The Euclidean norm |a|."""
    return sqrt(dot(a, a))


@shared
def distance(a: Vec, b: Vec) -> float:
    """|a − b|."""
    return length(sub(a, b))


@shared
def across(a: Vec, direction: Vec) -> Vec:
    """The part of `a` at right angles to a unit direction."""
    return add_scaled(a, direction, -dot(a, direction))


@shared
def unit(a: Vec) -> Vec:
    """a / |a|, where a must not be zero."""
    return mul(a, 1.0 / length(a))


@shared
def capped(a: Vec, longest: float) -> Vec:
    """`a`, shortened to `longest` if it is longer."""
    size = length(a)
    return a if size <= longest else mul(a, longest / size)


@shared
def clamp(value: float, low: float, high: float) -> float:
    """The nearest value from `low` to `high`. NaN stays NaN."""
    if value < low:
        return low
    return high if value > high else value


@shared
def compose(a: Quat, b: Quat) -> Quat:
    """The rotation b followed by a."""
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@shared
def inverse(q: Quat) -> Quat:
    """The opposite rotation to a unit quaternion's."""
    return (q[0], -q[1], -q[2], -q[3])


@shared
def normalised(q: Quat) -> Quat:
    """q / |q|, where q must not be zero."""
    size = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return (q[0] / size, q[1] / size, q[2] / size, q[3] / size)


@shared
def rotation_rad(start: Quat, end: Quat) -> Vec:
    """The shortest rotation vector from one orientation to another, in the base frame."""
    w, x, y, z = compose(end, inverse(start))
    sine = length((x, y, z))
    angle_rad = 2.0 * atan2(sine, abs(w))
    sign = 1.0 if w >= 0 else -1.0  # q and −q are the same rotation.
    return mul((x, y, z), sign * angle_rad / max(sine, _TINY))


@shared
def integrated(q: Quat, rotation_rad: Vec) -> Quat:
    """`q`, followed by a rotation vector in the base frame."""
    angle_rad = length(rotation_rad)
    x, y, z = mul(rotation_rad, sin(angle_rad / 2) / max(angle_rad, _TINY))
    return normalised(compose((cos(angle_rad / 2), x, y, z), q))


@shared
def rotation_between(a: Vec, b: Vec) -> Quat:
    """The shortest rotation from one unit direction to another, which must not be opposite."""
    x, y, z = cross(a, b)
    return normalised((1 + dot(a, b), x, y, z))


@shared
def rotated(q: Quat, a: Vec) -> Vec:
    """The vector `a` after the rotation `q`."""
    return compose(compose(q, (0.0, a[0], a[1], a[2])), inverse(q))[1:]


@shared
def put(values: Any, at: int, a: Vec) -> None:
    """Writes `a` into three items of a flat array, from index `at`."""
    values[at], values[at + 1], values[at + 2] = a


@shared
def take(values: Any, at: int) -> Vec:
    """Three items of a flat array, from index `at`."""
    return (values[at], values[at + 1], values[at + 2])


def copied(field: Vec) -> Vec:
    """From Python, a record's vector is a live view. This is its value now."""
    x, y, z = field[:]
    return x, y, z
