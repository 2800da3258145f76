"""Hold a steady force while sliding along a line on a flat surface."""

from collections.abc import Iterator
from itertools import cycle
from math import cos, pi, radians, sin
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from console.core.compiled import Array, Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, across, add_scaled, clamp, distance, dot, length, mul, sub
from console.protocol.packets import Surface
from console.protocol.signals import DONE, RUNNING, WAITING, Named, vector
from console.protocol.telemetry import TaskState
from console.scene.shapes import Label, Plane, Role, Shape, Tube, circle, vec
from console.scene.solids import Solids
from console.scene.state import SceneState
from console.tasks.base import TOUCH_N, TOUR_M, TOUR_TOLERANCE_M, OperatorView, Task, ViewSource
from console.tasks.scoring.surface import SurfaceScoring
from console.tasks.settings import MATERIAL_KEYS
from console.tasks.varying import VaryingPlanes
from drivers.steps import Press, Reach, Step, Until

_MOST_SLANT_RAD = 0.5  # Of the line, from `along`.
_OUT_OF_REACH_MM = 200  # A surface this deep is one that is not meant to be touched.
_HOLD_M_S = 0.02  # With one axis, time stands in for travel.
_SKIP_M = 0.003  # Progress must be made without a gap wider than this.
_PATIENCE_S = 0.1
_STEADY_S = 0.2  # The clock starts once the force has been held on the mark for this long.
# The simulated operator's habits.
_HOVER_M = 0.02
_HOVER_TOLERANCE_M = 0.006
_SLIDE_MM_S = 35
_SETTLE_S = 0.5
_TOUR_STROKE_S = 3.5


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


class SurfaceLogic(Record):
    planes: VaryingPlanes
    start_m: Vec
    heading: Vec  # Zero with one axis.
    up: Vec
    length_m: float
    half_width_m: float
    force_n: float
    band_n: float
    steady_s: float  # How long the force has been held on the start mark.

    @kernel
    def step(self, t_s: float, scene: SceneState, state: TaskState) -> None:
        self.planes.step(t_s, scene, state)
        from_start_m = across(sub(scene.tool_m, self.start_m), self.up)
        along_m = dot(from_start_m, self.heading)
        done_m = state.progress * self.length_m
        scene.off_target_m = distance(from_start_m, mul(self.heading, clamp(along_m, 0.0, self.length_m)))
        pressing_n = dot(scene.contact_n, self.up)
        in_band = abs(pressing_n - self.force_n) <= self.band_n
        on_line = scene.off_target_m <= self.half_width_m
        on_mark = length(from_start_m) <= self.half_width_m
        self.steady_s = self.steady_s + TICK_S if in_band and on_mark else 0.0
        if state.phase == WAITING and self.steady_s > _STEADY_S:
            state.phase = RUNNING
            done_m = max(along_m, 0.0)
        if state.phase != RUNNING:
            return
        scene.count_lapse(not (in_band and on_line), _PATIENCE_S, state)
        if self.heading == ZERO:
            if in_band:
                done_m += _HOLD_M_S * TICK_S
        elif on_line and pressing_n > TOUCH_N and along_m <= done_m + _SKIP_M:
            done_m = max(done_m, along_m)
        state.progress = min(done_m / self.length_m, 1.0)
        state.target_m = add_scaled(self.start_m, self.heading, done_m)
        if state.progress == 1:
            state.phase = DONE


class SurfaceTask(SurfaceScoring, Task):
    Settings = LineSettings
    rank = 1
    title = "Hold a force along a line"
    scene_keys = ("goal_mm", "below_mm", "offset_mm", "tilt_deg", "motion_mm", "motion_hz", *MATERIAL_KEYS)
    pressing = True
    elevation_deg = -35.0

    @staticmethod
    def instructions(settings: LineSettings) -> str:
        return (
            f"Press on the surface at the start mark with {settings.force_n:g} ± {settings.band_n:g} N, and keep that "
            "force while you slide along the line to its end. Leaving the force band or the line is an error. If you "
            "lose the line, go back to the mark. With one axis, just hold the force."
        )

    @staticmethod
    def check(scenario: Any) -> None:
        limit_n = scenario.robot.max_force_n
        if scenario.end_when_done and scenario.task.own().force_n > limit_n:
            raise ValueError(f"task.line.force_n is more than the robot's limit of {limit_n:g} N")

    def lay_out(self, random: np.random.Generator) -> None:
        settings = self.settings
        frame = self.frame
        slant_rad = random.uniform(-_MOST_SLANT_RAD, _MOST_SLANT_RAD) * (len(self.axes) == 3)
        angle_rad = slant_rad + pi * random.integers(2)
        self.heading = (cos(angle_rad) * frame.along + sin(angle_rad) * frame.deep) * (len(self.axes) > 1)
        self._misplaced_up_m = float(self.misplace_m @ frame.up)
        # The line is drawn at the model's height, which is all that the display knows until the surface is touched.
        self.top_m = frame.at(up_m=-self.section.below_mm / 1000 - self._misplaced_up_m)
        self.line_m = self.top_m + np.outer([-0.5, 0.5], self.heading) * settings.length_mm / 1000
        if self.section.below_mm < _OUT_OF_REACH_MM:
            self.waypoints_m = np.vstack([self.home_m, self.line_m])
        self.band_n = (settings.force_n - settings.band_n, settings.force_n + settings.band_n)

    def solids(self) -> Solids:
        section = self.section
        frame = self.frame
        tilt_rad = radians(section.tilt_deg)
        downhill = frame.deep if len(self.axes) == 3 else frame.along
        normal = cos(tilt_rad) * frame.up + sin(tilt_rad) * downhill
        point_m = self.top_m + frame.up * (self._misplaced_up_m + section.offset_mm / 1000)
        return Solids(section.stiffness_n_m, section.friction, [Plane(point_m, normal)])

    def first_target_m(self) -> Array:
        return self.line_m[0]

    def logic(self) -> SurfaceLogic:
        return SurfaceLogic(
            planes=VaryingPlanes(self.section, vec(self._motion_m())),
            start_m=vec(self.line_m[0]),
            heading=vec(self.heading),
            up=vec(self.frame.up),
            length_m=self.settings.length_mm / 1000,
            half_width_m=self.settings.width_mm / 2000,
            force_n=self.settings.force_n,
            band_n=self.settings.band_n,
        )

    def modelled_surfaces(self) -> list[Surface]:
        return [Surface(vec(self.top_m), vec(self.frame.up), self.section.modelled_stiffness_n_m, known=True)]

    def shapes(self, view: OperatorView) -> list[Shape]:
        state = view.state
        if state.done or len(self.axes) == 1:
            return [Tube(self.line_m, role="done")]
        frame = self.frame
        half_width_m = self.settings.width_mm / 2000
        side_m = np.cross(frame.up, self.heading) * half_width_m
        outline_m = self.line_m[[0, 1, 1, 0, 0]] + np.outer([1, 1, -1, -1, 1], side_m)
        mark_role: Role = "wrong" if state.verdict < 0 else "target"
        return [
            Tube(outline_m, role="next"),
            Tube(np.array([self.line_m[0], state.target_m]), role="done"),
            Tube(circle(state.target_m, half_width_m, frame.along, frame.deep), role=mark_role),
            Label(self.line_m[1], "end", "next"),
        ]

    def believed_planes(self, now: Named, when_sent: Named) -> list[Plane]:
        return [Plane(vector(now, "model_*_m"), vector(now, "model_normal_*"))]

    def true_planes(self, t_s: float) -> list[Plane]:
        lift_m = self._motion_m() * sin(2 * pi * self.section.motion_hz * t_s)
        return [Plane(point_m + lift_m, normal) for point_m, normal in self.solids().planes]

    def prompt(self, view: OperatorView) -> str:
        force = f"{self.settings.force_n:g} N"
        if len(self.axes) == 1:
            return f"Press with {force}, and hold it"
        if view.state.waiting:
            return f"Press on the mark with {force}"
        return f"Keep {force}, and slide to the end"

    def routine(self, see: ViewSource, force_n: float) -> Iterator[Step]:
        yield from self._follow_line(see)
        yield from self._tour_with_strokes(force_n)

    def _follow_line(self, see: ViewSource) -> Iterator[Step]:
        settings = self.settings
        up = self.frame.up
        speed_mm_s = 1000 * _HOLD_M_S if len(self.axes) == 1 else _SLIDE_MM_S
        stroke_s = settings.length_mm / speed_mm_s + _SETTLE_S

        def done_or_lifted() -> bool:
            view = see()
            return view.state.done or float((view.tool_m - self.top_m) @ up) > _HOVER_M / 2

        while not see().state.done:  # After losing the line, it goes back to the mark.
            mark_m = see().state.target_m
            yield Reach(vec(mark_m + _HOVER_M * up), settings.width_mm / 4000, above=vec(up))
            slide_m = self.line_m[1] - mark_m + self.heading * settings.width_mm / 2000
            yield Press(vec(-up), settings.force_n, stroke_s, slide_m=vec(slide_m), once_felt=True)
            yield Until(done_or_lifted)

    def _tour_with_strokes(self, force_n: float) -> Iterator[Step]:
        frame = self.frame
        hover_m = _HOVER_M - self.section.below_mm / 1000 - self._misplaced_up_m
        for corner, (along_m, up_m, deep_m) in cycle(enumerate(TOUR_M)):
            yield self.reach(frame.at(along_m, up_m, deep_m), TOUR_TOLERANCE_M)
            if corner % 2 == 0:
                hover = self.reach(frame.at(along_m, hover_m, deep_m), _HOVER_TOLERANCE_M)
                yield hover._replace(above=vec(frame.up))
                yield Press(vec(-frame.up), force_n, _TOUR_STROKE_S, slide_m=vec(-along_m * frame.along))

    def _motion_m(self) -> Array:
        return self.frame.up * self.section.motion_mm / 1000
