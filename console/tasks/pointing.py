"""The ring of targets of ISO 9241-411, or with one axis, tapping between two."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import model_validator

from console.core.compiled import Array, Record, kernel
from console.core.fields import Section, setting
from console.core.vec import Vec, distance
from console.protocol.signals import DONE, RUNNING, WAITING
from console.protocol.telemetry import TaskState
from console.scene.path import Path
from console.scene.shapes import Label, Role, Shape, Tube, circle, vec
from console.scene.state import SceneState
from console.tasks.base import OperatorView, Task, ViewSource, click
from console.tasks.scoring.pointing import PointingScoring
from drivers.steps import Reach, Step

_OUTLINE_SIDES = 24
_AIM_SHARE = 0.45  # Of the width: the simulated operator clicks once it is this near the centre.


class PointingSettings(Section):
    targets: int = setting(9, "Moves", "One more target is clicked, since the first only starts the clock.", 3, 51)
    distance_mm: float = setting(120.0, "Distance", "Across the ring.", 20, 300)
    width_mm: float = setting(16.0, "Target width", "", 1, 60)

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if self.width_mm > self.distance_mm / 2:
            raise ValueError("width_mm must be at most half of distance_mm")
        return self


class PointingLogic(Record):
    targets: Path
    radius_m: float
    stray_m: float  # A click from further off than this leaves the target where it is.

    @kernel
    def step(self, t_s: float, scene: SceneState, state: TaskState) -> None:
        scene.off_target_m = distance(scene.tool_m, state.target_m)
        if not scene.clicked or state.phase == DONE:
            return
        hit = scene.off_target_m <= self.radius_m
        if state.phase == WAITING and not hit:
            return
        scene.count_attempt(hit, state)
        if scene.off_target_m > self.stray_m:  # Clicking on the spot must not get round the ring.
            return
        state.progress = state.step / self.targets.steps
        state.step += 1
        state.phase = DONE if state.progress == 1 else RUNNING
        state.target_m = self.targets.point_m(min(int(state.step), self.targets.steps))


class Pointing(PointingScoring, Task):
    Settings = PointingSettings
    rank = 2
    title = "Pointing"
    clicks = True
    has_targets = True
    close_up = True
    elevation_deg = -4.0

    @staticmethod
    def instructions(settings: PointingSettings) -> str:
        return (
            "Bring the tool into the marked circle and click the grip. Then go on to the next, which is across the "
            "ring.  Be as quick as you can while still hitting them: a miss is an error, and you go on unless it was "
            "far off. The clock starts at the first target."
        )

    def lay_out(self, random: np.random.Generator) -> None:
        settings = self.settings
        moves = np.arange(settings.targets + 1)
        if len(self.axes) == 1:
            angle_rad = np.pi * (moves + random.integers(2))
            radius_m = settings.distance_mm / 2000
        else:
            places = settings.targets | 1  # Only an odd ring gives equal moves.
            move_rad = 2 * np.pi * (places + random.choice([-1, 1])) / 2 / places
            first_rad = 2 * np.pi * random.integers(places) / places + np.pi / 2
            angle_rad = first_rad + move_rad * moves
            radius_m = settings.distance_mm / 2000 / np.sin(move_rad / 2)
        self.waypoints_m = self.frame.at(radius_m * np.cos(angle_rad), radius_m * np.sin(angle_rad))
        self._radius_m = settings.width_mm / 2000
        self._outline_m = circle(np.zeros(3), self._radius_m, self.frame.along, self.frame.up, _OUTLINE_SIDES)

    def free_axes(self) -> Vec:
        """The task is flat. Drifting out of its plane would only add parallax."""
        return vec(np.multiply(super().free_axes(), 1 - np.abs(self.frame.deep)))

    def first_target_m(self) -> Array:
        return self.waypoints_m[0]

    def logic(self) -> PointingLogic:
        stray_m = min(2 * self.settings.width_mm, self.settings.distance_mm / 4) / 1000
        return PointingLogic(Path(self.waypoints_m), self._radius_m, stray_m)

    def shapes(self, view: OperatorView) -> list[Shape]:
        state = view.state
        step = state.step
        roles: dict[int, Role] = {step + 1: "next", step: "target"}
        if state.verdict and step:
            roles[step - 1] = "done" if state.verdict > 0 else "wrong"
        # Targets can share a place, so the marked ones are drawn last.
        order = sorted(range(len(self.waypoints_m)), key=lambda index: (index in roles, index == step))
        shapes: list[Shape] = [Tube(self.waypoints_m[i] + self._outline_m, role=roles.get(i, "solid")) for i in order]
        if not state.done:
            shapes.append(Label(self.waypoints_m[step] + self._radius_m * self.frame.along, "here", "target"))
        return shapes

    def prompt(self, view: OperatorView) -> str:
        return "Click the grip in the marked circle" + (" to start" if view.state.waiting else "")

    def routine(self, see: ViewSource, force_n: float) -> Iterator[Step]:
        while not (state := see().state).done:
            yield Reach(vec(state.target_m), _AIM_SHARE * self.settings.width_mm / 1000)
            yield from click(see)
