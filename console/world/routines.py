"""What the simulated operator is asked to do. Like a person's briefing, it uses only the modelled scene."""

from collections.abc import Iterator
from itertools import cycle
from math import sin

from console.packets import Surface
from console.settings.master import OperatorSettings
from console.vec import Vec, add, add_scaled, dot, mul, sub
from drivers.person import Press, Push, Reach, Step

_HOVER_M = 0.02
_FOREVER_S = 1e6
_CORNERS_M = ((0.06, -0.1, 0.05), (0.06, 0.1, 0.0), (-0.06, 0.1, 0.08), (-0.06, -0.1, 0.02))


def routine(settings: OperatorSettings, home_m: Vec, modelled: list[Surface]) -> Iterator[Step]:
    surface = next((surface for surface in modelled if surface.known), None)
    inward = mul(surface.normal, -1) if surface else (0.0, 0.0, -1.0)
    press = Press(inward, settings.force_n, _FOREVER_S, settings.swing_n, settings.swing_hz)
    if settings.routine == "press":
        yield press
    elif settings.routine == "paper":
        yield Push(lambda t_s: (_paper_n(t_s, settings.force_n),) * 3, 10.0)
    elif settings.routine == "work":
        for i, corner_m in cycle(enumerate(_CORNERS_M)):
            target_m = add(home_m, corner_m)
            yield Reach(target_m, 0.008)
            if surface and i % 2 == 0:
                yield Reach(add_scaled(target_m, inward, dot(sub(surface.point_m, target_m), inward) - _HOVER_M), 0.006)
                yield press._replace(duration_s=3.5, slide_m=(0.0, -corner_m[1], 0.0))


def _paper_n(t_s: float, force_n: float) -> float:
    """The hand's force on each axis in the control paper's experiment."""
    if not 1 <= t_s < 7:
        return 0.0
    return force_n + 2 * sin(6.28 * t_s) * (3 <= t_s < 5)
