"""The ring of targets of ISO 9241-411, or with one axis, tapping between two."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import model_validator

from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.vec import Vec, length, sub
from console.protocol.signals import DONE, RUNNING, WAITING
from console.protocol.telemetry import TaskState
from console.scene.path import Path
from console.scene.shapes import Label, Role, Shape, Tube, circle, vec
from console.scene.state import SceneState
from console.tasks.base import Eyes, OperatorView, Task, click
from console.tasks.scoring.pointing import PointingScoring
from drivers.steps import Reach, Step


class PointingSettings(Section):
    targets: int = setting(9, "Moves", "One more target is clicked, since the first only starts the clock.", 3, 51)
    distance_mm: float = setting(120.0, "Distance", "Across the ring.", 20, 300)
    width_mm: float = setting(16.0, "Target width", "", 1, 60)

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if self.width_mm > self.distance_mm / 2:
            raise ValueError("width_mm must be at most half of distance_mm")
        return self


class Referee(Record):
    targets: Path
    radius_m: float
    stray_m: float

    @kernel
    def step(self, t_s: float, scene: SceneState, task_state: TaskState) -> None:
        scene.off_m = length(sub(scene.tool_m, task_state.target_m))
        if not scene.clicked or task_state.phase == DONE:
            return
        hit = scene.off_m <= self.radius_m
        if task_state.phase == WAITING and not hit:
            return
        scene.judge(hit, task_state)
        if scene.off_m > self.stray_m:  # Clicking on the spot must not get round the ring.
            return
        task_state.progress = task_state.step / self.targets.steps
        task_state.step += 1
        task_state.phase = DONE if task_state.progress == 1 else RUNNING
        task_state.target_m = self.targets.point_m(min(int(task_state.step), self.targets.steps))


class Pointing(PointingScoring, Task):
    Settings = PointingSettings
    rank = 2
    has_targets = True
    title = "Pointing"
    close = True
    clicks = True
    elevation_deg = -4.0

    @staticmethod
    def instructions(settings: PointingSettings) -> str:
        return (
            "Bring the tool into the marked circle and click the grip. Then go on to the next, which is across the "
            "ring.  Be as quick as you can while still hitting them: a miss is an error, and "
            "you go on unless it was far off. The clock starts at the first target."
        )

    def lay_out(self, random: np.random.Generator) -> None:
        own = self.own
        count, moves = own.targets | 1, np.arange(own.targets + 1)  # Only an odd ring gives equal moves.
        if len(self.axes) == 1:
            angle_rad = np.pi * (moves + random.integers(2))
            radius_m = own.distance_mm / 2000
        else:
            step_rad = 2 * np.pi * (count + random.choice([-1, 1])) / 2 / count
            angle_rad = 2 * np.pi * random.integers(count) / count + np.pi / 2 + step_rad * moves
            radius_m = own.distance_mm / 2000 / np.sin(step_rad / 2)
        self.reached_m = self.frame.at(radius_m * np.cos(angle_rad), radius_m * np.sin(angle_rad))
        self._outline_m = circle(np.zeros(3), own.width_mm / 2000, self.frame.along, self.frame.up, 24)

    def free(self) -> Vec:
        """The task is flat. Drifting out of its plane would only add parallax."""
        return vec(np.multiply(super().free(), 1 - np.abs(self.frame.deep)))

    def opening(self) -> TaskState:
        task_state = super().opening()
        task_state.target_m = vec(self.reached_m[0])
        return task_state

    def referee(self) -> Referee:
        own = self.own
        stray_m = min(2 * own.width_mm, own.distance_mm / 4) / 1000
        return Referee(Path(self.reached_m), own.width_mm / 2000, stray_m)

    def shapes(self, look: OperatorView) -> list[Shape]:
        step = int(look.task_state.step)
        shapes = list[Shape]()
        roles: dict[int, Role] = {step + 1: "next", step: "target"}
        if look.task_state.verdict and step:
            roles[step - 1] = "done" if look.task_state.verdict > 0 else "wrong"
        for index in sorted(range(len(self.reached_m)), key=lambda index: (index in roles, index == step)):
            shapes.append(Tube(self.reached_m[index] + self._outline_m, role=roles.get(index, "solid")))
        if look.task_state.phase != DONE:
            beside_m = self.frame.along * self.own.width_mm / 2000
            shapes.append(Label(self.reached_m[step] + beside_m, "here", "target"))
        return shapes

    def prompt(self, look: OperatorView) -> str:
        return "Click the grip in the marked circle" + (" to start" if look.task_state.phase == WAITING else "")

    def routine(self, eyes: Eyes, force_n: float) -> Iterator[Step]:
        while (task_state := eyes().task_state).phase != DONE:
            yield Reach(task_state.target_m[:], 0.45 * self.own.width_mm / 1000)
            yield from click(eyes)
