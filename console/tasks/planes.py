"""Flat surfaces: one with a line to follow under a steady force, and the control paper's corner."""

from collections.abc import Iterator
from itertools import cycle
from math import cos, pi, radians, sin
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, across, add_scaled, clamp, distance, dot, length, mul, sub
from console.protocol.packets import Surface
from console.protocol.signals import DONE, RUNNING, WAITING, Named, vector
from console.protocol.telemetry import TaskState
from console.scene.shapes import Label, Plane, Shape, Tube, circle, vec
from console.scene.solids import Solids
from console.scene.state import SceneState
from console.tasks.base import CORNERS_M, TOUCH_N, Eyes, OperatorView, Task
from console.tasks.scoring.base import MotionOnly
from console.tasks.scoring.surface import SurfaceScoring
from console.tasks.settings import MATERIAL_KEYS, SceneSettings
from drivers.steps import Press, Reach, Step, Until

_HOVER_M = 0.02
_HOLD_M_S = 0.02  # With one axis, time stands in for travel.
_SKIP_M = 0.003  # Progress must be made without a gap wider than this.
_PATIENCE_S = 0.1
_STEADY_S = 0.2  # The clock starts once the force has been held on the mark for this long.


class LineSettings(Section):
    force_n: float = setting(8.0, "Force to hold", "", 2.5, 100)
    band_n: float = setting(2.5, "Force band", "Allowed each way.", 0.1, 50)
    length_mm: float = setting(
        120.0, "Line length", "With one axis there is no line: 20 mm stand for a second.", 20, 300
    )
    width_mm: float = setting(12.0, "Line width", "", 1, 60)

    @model_validator(mode="after")
    def _needs_touch(self) -> Self:
        if self.force_n - self.band_n < 1:
            raise ValueError("force_n less band_n must be at least 1 N, or the band could be held without pressing")
        return self


class Varying(Record):
    """A stiffness that swings, and planes that rise and fall."""

    stiffness_n_m: float
    variation: float
    variation_hz: float
    motion_m: Vec
    motion_hz: float

    def __init__(self, settings: SceneSettings, motion_m: Vec) -> None:
        self.stiffness_n_m = settings.stiffness_n_m
        self.variation = settings.variation
        self.variation_hz = settings.variation_hz
        self.motion_m = motion_m
        self.motion_hz = settings.motion_hz

    @kernel
    def step(self, t_s: float, scene: SceneState, task_state: TaskState) -> None:
        next_s = t_s + TICK_S
        scene.stiffen(self.stiffness_n_m * (1 + self.variation * sin(2 * pi * self.variation_hz * next_s)))
        scene.shift_planes(mul(self.motion_m, sin(2 * pi * self.motion_hz * next_s)))


class Referee(Record):
    varying: Varying
    start_m: Vec
    heading: Vec  # Zero with one axis.
    up: Vec
    length_m: float
    half_width_m: float
    force_n: float
    band_n: float
    steady_s: float

    @kernel
    def step(self, t_s: float, scene: SceneState, task_state: TaskState) -> None:
        self.varying.step(t_s, scene, task_state)
        from_start_m = across(sub(scene.tool_m, self.start_m), self.up)
        along_m = dot(from_start_m, self.heading)
        done_m = task_state.progress * self.length_m
        scene.off_m = distance(from_start_m, mul(self.heading, clamp(along_m, 0.0, self.length_m)))
        pressing_n = dot(scene.contact_n, self.up)
        held = abs(pressing_n - self.force_n) <= self.band_n
        on_line = scene.off_m <= self.half_width_m
        self.steady_s = self.steady_s + TICK_S if held and length(from_start_m) <= self.half_width_m else 0.0
        if task_state.phase == WAITING and self.steady_s > _STEADY_S:
            task_state.phase = RUNNING
            done_m = max(along_m, 0.0)
        if task_state.phase != RUNNING:
            return
        scene.watch(not (held and on_line), _PATIENCE_S, task_state)
        if self.heading == ZERO:
            done_m += held * _HOLD_M_S * TICK_S
        elif on_line and pressing_n > TOUCH_N and along_m <= done_m + _SKIP_M:
            done_m = max(done_m, along_m)
        task_state.progress = min(done_m / self.length_m, 1.0)
        task_state.target_m = add_scaled(self.start_m, self.heading, done_m)
        if task_state.progress == 1:
            task_state.phase = DONE


class SurfaceTask(SurfaceScoring, Task):
    Settings = LineSettings
    rank = 1
    scene_keys = ("goal_mm", "below_mm", "offset_mm", "tilt_deg", "motion_mm", "motion_hz", *MATERIAL_KEYS)
    title = "Hold a force along a line"
    pressing = True
    elevation_deg = -35.0

    @staticmethod
    def instructions(settings: LineSettings) -> str:
        line = settings
        return (
            f"Press on the surface at the start mark with {line.force_n:g} ± {line.band_n:g} N, and keep that force "
            "while you slide along the line to its end. Leaving the force band or the line is an error. If you lose "
            "the line, go back to the mark. With one axis, just hold the force."
        )

    @staticmethod
    def check(scenario: Any) -> None:
        limit_n = scenario.robot.max_force_n
        if scenario.end_when_done and scenario.task.own().force_n > limit_n:
            raise ValueError(f"task.line.force_n is more than the robot's limit of {limit_n:g} N")

    def lay_out(self, random: np.random.Generator) -> None:
        line = self.own
        frame = self.frame
        angle_rad = random.uniform(-0.5, 0.5) * (len(self.axes) == 3) + pi * random.integers(2)
        self.heading = (cos(angle_rad) * frame.along + sin(angle_rad) * frame.deep) * (len(self.axes) > 1)
        self.raised_m = float(self.misplace_m @ frame.up)  # The display has the model's height until it is touched.
        self.top_m = frame.at(up_m=-self.settings.below_mm / 1000 - self.raised_m)
        self.line_m = self.top_m + np.outer([-0.5, 0.5], self.heading) * line.length_mm / 1000
        self.reached_m = np.vstack([self.home_m, self.line_m]) if self.settings.below_mm < 200 else self.reached_m
        self.band_n = (line.force_n - line.band_n, line.force_n + line.band_n)

    def modelled(self) -> list[Surface]:
        return [Surface(vec(self.top_m), vec(self.frame.up), self.settings.modelled_stiffness_n_m, True)]

    def opening(self) -> TaskState:
        task_state = super().opening()
        task_state.target_m = vec(self.line_m[0])
        return task_state

    def solids(self) -> Solids:
        settings = self.settings
        frame = self.frame
        tilt_rad = radians(self.settings.tilt_deg)
        normal = cos(tilt_rad) * frame.up + sin(tilt_rad) * (frame.deep if len(self.axes) == 3 else frame.along)
        plane = Surface(vec(self.top_m + frame.up * (self.raised_m + settings.offset_mm / 1000)), vec(normal))
        return Solids(settings.stiffness_n_m, settings.friction, [plane])

    def referee(self) -> Referee:
        line = self.own
        up = self.frame.up
        varying = Varying(self.settings, vec(up * self.settings.motion_mm / 1000))
        place = vec(self.line_m[0]), vec(self.heading), vec(up)
        return Referee(varying, *place, line.length_mm / 1000, line.width_mm / 2000, line.force_n, line.band_n)

    def believed_planes(self, now: Named, when_sent: Named) -> list[Plane]:
        return [Plane(vector(now, "model_*_m"), vector(now, "model_normal_*"))]

    def true_planes(self, t_s: float) -> list[Plane]:
        lift_m = self.frame.up * self.settings.motion_mm / 1000 * sin(2 * pi * self.settings.motion_hz * t_s)
        return [Plane(lift_m + plane.point_m[:], np.array(plane.normal[:])) for plane in self.solids().planes]

    def shapes(self, look: OperatorView) -> list[Shape]:
        if look.task_state.phase == DONE or len(self.axes) == 1:
            return [Tube(self.line_m, role="done")]
        frame = self.frame
        half_m = self.own.width_mm / 2000
        mark_m = np.array(look.task_state.target_m)
        side_m = np.cross(frame.up, self.heading) * half_m
        return [
            Tube(self.line_m[[0, 1, 1, 0, 0]] + np.outer([1, 1, -1, -1, 1], side_m), role="next"),
            Tube(np.array([self.line_m[0], mark_m]), role="done"),
            Tube(
                circle(mark_m, half_m, frame.along, frame.deep),
                role="wrong" if look.task_state.verdict < 0 else "target",
            ),
            Label(self.line_m[1], "end", "next"),
        ]

    def prompt(self, look: OperatorView) -> str:
        force = f"{self.own.force_n:g} N"
        if len(self.axes) == 1:
            return f"Press with {force}, and hold it"
        return (
            f"Press on the mark with {force}"
            if look.task_state.phase == WAITING
            else f"Keep {force}, and slide to the end"
        )

    def routine(self, eyes: Eyes, force_n: float) -> Iterator[Step]:
        """The line, and then a tour with strokes across the surface."""
        line = self.own
        up = self.frame.up
        stroke = Press(vec(-up), line.force_n, line.length_mm / (20 if len(self.axes) == 1 else 35) + 0.5)
        while eyes().task_state.phase != DONE:  # After losing the line, it goes back to the mark.
            mark_m = np.array(eyes().task_state.target_m)
            yield Reach(vec(mark_m + _HOVER_M * up), line.width_mm / 4000)
            slide_m = self.line_m[1] - mark_m + self.heading * line.width_mm / 2000
            yield stroke._replace(slide_m=vec(slide_m), once_felt=True)
            yield Until(
                lambda: eyes().task_state.phase == DONE or float((eyes().tool_m - self.top_m) @ up) > _HOVER_M / 2
            )
        for i, (along_m, up_m, deep_m) in cycle(enumerate(CORNERS_M)):
            yield Reach(self.within_axes(self.frame.at(along_m, up_m, deep_m)), 0.008)
            if i % 2 == 0:
                hover_m = _HOVER_M - self.settings.below_mm / 1000 - self.raised_m
                yield Reach(self.within_axes(self.frame.at(along_m, hover_m, deep_m)), 0.006)
                yield Press(vec(-up), force_n, 3.5, slide_m=vec(-along_m * self.frame.along))


class Corner(MotionOnly, Task):
    rank = 9
    scene_keys = ("goal_mm", "walls_m", *MATERIAL_KEYS)
    title = "Three unknown walls"

    @staticmethod
    def instructions(settings: None) -> str:
        return "Find the three walls by touch. Each appears once the robot has met it."

    def modelled(self) -> list[Surface]:
        return [Surface(ZERO, vec(normal), self.settings.modelled_stiffness_n_m, False) for normal in -np.eye(3)]

    def solids(self) -> Solids:
        corner_m = vec(self.misplace_m + self.setback_m + self.settings.walls_m)
        walls = [Surface(corner_m, surface.normal) for surface in self.modelled()]
        return Solids(self.settings.stiffness_n_m, self.settings.friction, walls)

    def believed_planes(self, now: Named, when_sent: Named) -> list[Plane]:
        """Those that the slave had met when it sent the newest feedback."""
        met_axes = np.flatnonzero(vector(when_sent, "stiffness_*_n_m"))
        return [Plane(vector(when_sent, "place_*_m"), -np.eye(3)[axis]) for axis in met_axes]

    def true_planes(self, t_s: float) -> list[Plane]:
        return [Plane(np.array(wall.point_m[:]), np.array(wall.normal[:])) for wall in self.solids().planes]

    def referee(self) -> Varying:
        return Varying(self.settings, ZERO)
