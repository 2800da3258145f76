"""What a simulated person can be asked to do. Places and forces are the tool's, as the display shows them."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivers.base import ZERO, Vec

Array = NDArray[np.float64]


class Readout(NamedTuple):
    """What the display says of force, and of the robot."""

    gauge_n: Vec | None = None  # The force on the tool, as it is fed back. None where it must be judged by feel.
    force_scale: float = 1.0
    most_n: float = inf  # Any more force on the tool is shown, or felt, as this much.
    held: bool = False  # The robot is not following the hand.


class Reach(NamedTuple):
    """Bring the tool to a point."""

    target_m: Vec
    tolerance_m: float = 0.004
    above: Vec | None = None  # The normal of a surface below it. If that is met sooner, the point is raised clear.


class Follow(NamedTuple):
    """Take the tool along a line of points, without straying further than this."""

    path_m: Array
    tolerance_m: float


class Pursue(NamedTuple):
    """Keep the tool on a moving point, until there is none."""

    target_m: Callable[[], Array | None]


class Press(NamedTuple):
    """Feel for a surface along a unit direction and lean on it, sliding the tool by `slide_m`."""

    direction: Vec
    force_n: float
    duration_s: float
    swing_n: float = 0.0
    swing_hz: float = 1.0
    slide_m: Vec = ZERO
    once_felt: bool = False  # The slide and the duration go on only while the force is there.


class Probe(NamedTuple):
    """Aim past a point of a surface, wait until it is seen touched, `note` the force and depth felt, and lift off."""

    direction: Vec
    surface_m: Vec
    depth_m: float
    touched: Callable[[], bool]
    note: Callable[[float, float], None]
    click: bool = False


class Push(NamedTuple):
    """Be a pure force, given as a function of time."""

    force_n: Callable[[float], Vec]
    duration_s: float


class Grip(NamedTuple):
    """Close or open the gripper."""

    closed: bool


class Until(NamedTuple):
    """Keep still until the display shows something."""

    shown: Callable[[], bool]


Step = Reach | Follow | Pursue | Press | Probe | Push | Grip | Until
