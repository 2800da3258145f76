"""What the tool can touch, and what the sites are told of it."""

from math import cos, pi, radians, sin
from typing import Annotated

from console.compiled import Record, kernel
from console.packets import MOST_SURFACES, Surface
from console.settings.model import TaskSettings
from console.vec import ZERO, Vec, across, add_scaled, length

_UP = (0.0, 0.0, 1.0)
_SLIP_M_S = 0.005  # Friction builds up over this speed, which keeps it smooth at rest.


def modelled(settings: TaskSettings, home_m: Vec) -> list[Surface]:
    """What both sites are told."""
    stiffness_n_m = settings.modelled_stiffness_n_m
    if settings.name == "surface":
        return [Surface(add_scaled(home_m, _UP, -settings.below_mm / 1000), _UP, stiffness_n_m, True)]
    if settings.name == "corner":
        return [Surface(ZERO, normal, stiffness_n_m, False) for normal in ((-1, 0, 0), (0, -1, 0), (0, 0, -1))]
    return []


def goal_of(settings: TaskSettings, home_m: Vec) -> Vec | None:
    return settings.goal_mm and add_scaled(home_m, settings.goal_mm, 0.001)


class Task(Record):
    """The truth: flat springs, F = K(t) δ, with Coulomb friction."""

    surfaces: Annotated[list[Surface], MOST_SURFACES]
    surface_count: int
    motion_m: float
    motion_hz: float
    variation: float
    variation_hz: float
    friction: float

    def __init__(self, settings: TaskSettings, home_m: Vec) -> None:
        for surface in modelled(settings, home_m):
            surface.stiffness_n_m = settings.stiffness_n_m
            if settings.name == "surface":
                tilt = radians(settings.tilt_deg)
                surface.point_m = add_scaled(surface.point_m, _UP, settings.offset_mm / 1000)
                surface.normal = (sin(tilt), 0.0, cos(tilt))
                self.motion_m, self.motion_hz = settings.motion_mm / 1000, settings.motion_hz
            else:
                surface.point_m = settings.walls_m
            self.surfaces[self.surface_count] = surface
            self.surface_count += 1
        self.variation, self.variation_hz = settings.variation, settings.variation_hz
        self.friction = settings.friction

    @kernel
    def lift_m(self, t_s: float) -> float:
        return self.motion_m * sin(2 * pi * self.motion_hz * t_s)

    @kernel
    def force_n(self, t_s: float, position_m: Vec, velocity_m_s: Vec) -> Vec:
        """Of the environment on the tool."""
        force_n = ZERO
        lowered_m = add_scaled(position_m, _UP, -self.lift_m(t_s))
        share = 1 + self.variation * sin(2 * pi * self.variation_hz * t_s)
        for i in range(self.surface_count):
            surface = self.surfaces[i]
            pressing_n = -surface.height_m(lowered_m) * surface.stiffness_n_m * share
            if pressing_n > 0:
                slip_m_s = across(velocity_m_s, surface.normal)
                drag_ns_m = self.friction * pressing_n / max(length(slip_m_s), _SLIP_M_S)
                force_n = add_scaled(add_scaled(force_n, surface.normal, pressing_n), slip_m_s, -drag_ns_m)
        return force_n
