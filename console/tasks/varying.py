"""Planes whose stiffness swings, and which rise and fall."""

from math import pi, sin

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import Vec, mul
from console.protocol.telemetry import TaskState
from console.scene.state import SceneState
from console.tasks.settings import SceneSettings


class VaryingPlanes(Record):
    stiffness_n_m: float
    variation: float
    variation_hz: float
    motion_m: Vec  # The amplitude.
    motion_hz: float

    def __init__(self, settings: SceneSettings, motion_m: Vec) -> None:
        self.stiffness_n_m = settings.stiffness_n_m
        self.variation = settings.variation
        self.variation_hz = settings.variation_hz
        self.motion_m = motion_m
        self.motion_hz = settings.motion_hz

    @kernel
    def step(self, t_s: float, scene: SceneState, state: TaskState) -> None:
        next_s = t_s + TICK_S  # The physics of this tick has been done.
        scene.set_stiffness(self.stiffness_n_m * (1 + self.variation * sin(2 * pi * self.variation_hz * next_s)))
        scene.shift_planes(mul(self.motion_m, sin(2 * pi * self.motion_hz * next_s)))
