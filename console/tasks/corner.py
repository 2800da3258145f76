"""The control paper's scene: three walls whose places neither site is told."""

import numpy as np

from console.core.vec import ZERO
from console.protocol.packets import Surface
from console.protocol.signals import Named, vector
from console.scene.shapes import Plane, vec
from console.scene.solids import Solids
from console.tasks.base import Task
from console.tasks.scoring.base import MotionOnly
from console.tasks.settings import MATERIAL_KEYS
from console.tasks.varying import VaryingPlanes

_NORMALS = -np.eye(3)


class Corner(MotionOnly, Task):
    rank = 9
    title = "Three unknown walls"
    scene_keys = ("goal_mm", "walls_m", *MATERIAL_KEYS)

    @staticmethod
    def instructions(settings: None) -> str:
        return "Find the three walls by touch. Each appears once the robot has met it."

    def solids(self) -> Solids:
        corner_m = self.misplace_m + self.setback_m + self.section.walls_m
        walls = [Plane(corner_m, normal) for normal in _NORMALS]
        return Solids(self.section.stiffness_n_m, self.section.friction, walls)

    def logic(self) -> VaryingPlanes:
        return VaryingPlanes(self.section, ZERO)

    def modelled_surfaces(self) -> list[Surface]:
        return [Surface(ZERO, vec(normal), self.section.modelled_stiffness_n_m, known=False) for normal in _NORMALS]

    def believed_planes(self, now: Named, when_sent: Named) -> list[Plane]:
        """Those that the slave had met when it sent the newest feedback."""
        met_axes = np.flatnonzero(vector(when_sent, "stiffness_*_n_m"))
        return [Plane(vector(when_sent, "place_*_m"), _NORMALS[axis]) for axis in met_axes]

    def true_planes(self, t_s: float) -> list[Plane]:
        return self.solids().planes
