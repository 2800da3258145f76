"""Keep the tool inside a target that moves along a smooth path."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from console.core.compiled import Array, Record, kernel
from console.core.errors import InputError
from console.core.fields import Section, setting
from console.core.vec import distance
from console.protocol.signals import DONE, RUNNING, WAITING
from console.protocol.telemetry import TaskState
from console.scene.path import Path
from console.scene.shapes import Shape, Tube, vec
from console.scene.state import SceneState
from console.tasks.base import Eyes, OperatorView, Task, click
from console.tasks.scoring.tracking import TrackingScoring
from drivers.steps import Pursue, Reach, Step

_STEP_S = 0.05
_EASE_S = 1.0
_PREVIEW_S = 2.0
_PATIENCE_S = 0.1
_RATES = np.array([1.0, 1.37, 0.73])  # Not in simple ratios, so that the path never repeats.


class TrackingSettings(Section):
    size_mm: float = setting(50.0, "Path size", "Each way from its centre.", 10, 150)
    speed_mm_s: float = setting(30.0, "Mean speed", "", 2, 150)
    tolerance_mm: float = setting(12.0, "Tolerance", "The target's radius.", 1, 50)
    length_s: float = setting(20.0, "Length", "", 2, 600)


class Referee(Record):
    path: Path
    length_s: float
    tolerance_m: float

    @kernel
    def step(self, t_s: float, scene: SceneState, task_state: TaskState) -> None:
        task_state.progress = min(task_state.time_s / self.length_s, 1.0)
        task_state.target_m = self.path.at(task_state.progress)
        scene.off_m = distance(scene.tool_m, task_state.target_m)
        if task_state.phase == RUNNING:
            scene.watch(scene.off_m > self.tolerance_m, _PATIENCE_S, task_state)
            task_state.phase = DONE if task_state.progress == 1 else RUNNING
        elif task_state.phase == WAITING and scene.clicked and scene.off_m <= self.tolerance_m:
            task_state.phase = RUNNING


class Tracking(TrackingScoring, Task):
    Settings = TrackingSettings
    rank = 3
    title = "Tracking"
    close = True
    clicks = True
    ending = "Time is up"

    @staticmethod
    def instructions(settings: TrackingSettings) -> str:
        return (
            "Put the tool inside the ball and click the grip. The ball then moves along the line for "
            f"{settings.length_s:g} s: keep the tool as near its centre as you can. Falling outside it is an "
            "error. If there is a ghost, keep the ghost in the ghost ball."
        )

    @staticmethod
    def check(scenario: Any) -> None:
        limit_s = min(scenario.duration_s, scenario.timeout_s or scenario.duration_s)
        if scenario.end_when_done and scenario.task.own().length_s >= limit_s:
            raise ValueError(f"task.tracking.length_s does not fit in the run's {limit_s:g} s")

    def lay_out(self, random: np.random.Generator) -> None:
        own = self.own
        sizes_m = own.size_mm / 1000 * np.array([1.0, 0.7, 0.5]) * (np.arange(3) < len(self.axes))
        rates = _RATES * random.uniform(0.9, 1.1, 3) * random.choice([-1, 1], 3)
        speeds_m = np.linalg.norm(sizes_m * rates * np.cos(np.outer(np.linspace(0, 500, 5000), rates)), axis=1)
        self._t_s = np.linspace(0, own.length_s, round(own.length_s / _STEP_S) + 1)
        eased_s = self._t_s - _EASE_S * np.tanh(self._t_s / _EASE_S)
        angle_rad = np.outer(eased_s, rates) * own.speed_mm_s / 1000 / speeds_m.mean()
        self.reached_m = self.frame.at(*(sizes_m * np.sin(angle_rad)).T)
        if np.linalg.norm(self.reached_m - self.reached_m[0], axis=1).max() < own.tolerance_mm / 500:
            raise InputError("task.tracking: the ball would hardly move; make it smaller, or its path larger or longer")

    def referee(self) -> Referee:
        own = self.own
        return Referee(Path(self.reached_m), own.length_s, own.tolerance_mm / 1000)

    def shapes(self, look: OperatorView) -> list[Shape]:
        task_state = look.task_state
        radius_m = self.own.tolerance_mm / 1000
        coming_m = self._at(task_state.time_s + np.linspace(0, look.lead_s + _PREVIEW_S, 30))
        ball = Tube(np.array([task_state.target_m]), radius_m, "wrong" if task_state.verdict < 0 else "target", True)
        ahead = (
            [Tube(self._ahead(look), radius_m, "ghost", True)] if look.ghost_m is not None and task_state.time_s else []
        )
        return [Tube(coming_m, role="next"), ball, *ahead]

    def prompt(self, look: OperatorView) -> str:
        return "Click the grip inside the ball to start" if look.task_state.phase == WAITING else "Stay inside the ball"

    def routine(self, eyes: Eyes, force_n: float) -> Iterator[Step]:
        while eyes().task_state.phase == WAITING:
            yield Reach(vec(self.reached_m[0]), self.own.tolerance_mm / 3000)
            yield from click(eyes)
        yield Pursue(lambda: None if (look := eyes()).task_state.phase == DONE else self._ahead(look)[0])

    def _ahead(self, look: OperatorView) -> Array:
        """The path is no secret, so the display can show where the ball will be when the ghost's motion arrives."""
        return self._at(np.array([look.task_state.time_s + look.lead_s]))

    def _at(self, t_s: Array) -> Array:
        return np.column_stack([np.interp(t_s, self._t_s, column) for column in self.reached_m.T])
