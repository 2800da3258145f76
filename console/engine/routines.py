"""What the simulated operator is asked to do: the task, or one of the experiments' pushes."""

from collections.abc import Iterator
from math import sin

from console.core.vec import mul
from console.settings.master import OperatorSettings
from console.tasks.base import Task, ViewSource
from drivers.steps import Press, Push, Step

_FOREVER_S = 1e6


def routine(settings: OperatorSettings, task: Task, see: ViewSource) -> Iterator[Step]:
    if settings.routine == "press":
        surface = next((surface for surface in task.modelled_surfaces() if surface.known), None)
        inward = mul(surface.normal, -1) if surface else (0.0, 0.0, -1.0)
        yield Press(inward, settings.force_n, _FOREVER_S, settings.swing_n, settings.swing_hz)
    elif settings.routine == "paper":
        yield Push(lambda t_s: (_paper_n(t_s, settings.force_n),) * 3, 10.0)
    elif settings.routine == "work":
        yield from task.routine(see, settings.force_n)


def _paper_n(t_s: float, force_n: float) -> float:
    """The hand's force on each axis in the control paper's experiment."""
    if not 1 <= t_s < 7:
        return 0.0
    return force_n + 2 * sin(6.28 * t_s) * (3 <= t_s < 5)
