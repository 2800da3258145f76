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
from console.scene.shapes import Role, Shape, Tube, vec
from console.scene.state import SceneState
from console.tasks.base import OperatorView, Task, ViewSource, click
from console.tasks.scoring.tracking import TrackingScoring
from drivers.steps import Pursue, Reach, Step

# The path is a sine on each of along, up and deep.
_SIZE_SHARES = np.array([1.0, 0.7, 0.5])
_RATES = np.array([1.0, 1.37, 0.73])  # Not in simple ratios, so that the path never repeats.
_SAMPLE_S = 0.05
_EASE_IN_S = 1.0
_PREVIEW_S = 2.0
_PREVIEW_POINTS = 30
_PATIENCE_S = 0.1


class TrackingSettings(Section):
    size_mm: float = setting(50.0, "Path size", "Each way from its centre.", 10, 150)
    speed_mm_s: float = setting(30.0, "Mean speed", "", 2, 150)
    tolerance_mm: float = setting(12.0, "Tolerance", "The target's radius.", 1, 50)
    length_s: float = setting(20.0, "Length", "", 2, 600)


class TrackingLogic(Record):
    path: Path
    length_s: float
    tolerance_m: float

    @kernel
    def step(self, t_s: float, scene: SceneState, state: TaskState) -> None:
        state.progress = min(state.time_s / self.length_s, 1.0)
        state.target_m = self.path.at(state.progress)
        scene.off_target_m = distance(scene.tool_m, state.target_m)
        inside = scene.off_target_m <= self.tolerance_m
        if state.phase == RUNNING:
            scene.count_lapse(not inside, _PATIENCE_S, state)
            state.phase = DONE if state.progress == 1 else RUNNING
        elif state.phase == WAITING and scene.clicked and inside:
            state.phase = RUNNING


class Tracking(TrackingScoring, Task):
    Settings = TrackingSettings
    rank = 3
    title = "Tracking"
    clicks = True
    close_up = True
    done_prompt = "Time is up"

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
        settings = self.settings
        self._radius_m = settings.tolerance_mm / 1000
        sizes_m = settings.size_mm / 1000 * _SIZE_SHARES * (np.arange(3) < len(self.axes))
        rates = _RATES * random.uniform(0.9, 1.1, 3) * random.choice([-1, 1], 3)
        self._t_s = np.linspace(0, settings.length_s, round(settings.length_s / _SAMPLE_S) + 1)
        eased_s = self._t_s - _EASE_IN_S * np.tanh(self._t_s / _EASE_IN_S)
        angle_rad = np.outer(eased_s, rates) * settings.speed_mm_s / 1000 / _mean_travel_m(sizes_m, rates)
        self.waypoints_m = self.frame.at(*(sizes_m * np.sin(angle_rad)).T)
        furthest_m = np.linalg.norm(self.waypoints_m - self.waypoints_m[0], axis=1).max()
        if furthest_m < 2 * self._radius_m:
            raise InputError("task.tracking: the ball would hardly move; make it smaller, or its path larger or longer")

    def logic(self) -> TrackingLogic:
        return TrackingLogic(Path(self.waypoints_m), self.settings.length_s, self._radius_m)

    def shapes(self, view: OperatorView) -> list[Shape]:
        state = view.state
        coming_m = self._places_m(state.time_s + np.linspace(0, view.lead_s + _PREVIEW_S, _PREVIEW_POINTS))
        role: Role = "wrong" if state.verdict < 0 else "target"
        shapes: list[Shape] = [Tube(coming_m, role="next"), self._ball(state.target_m, role)]
        if view.ghost_m is not None and state.time_s:
            shapes.append(self._ball(self._ahead_m(view), "ghost"))
        return shapes

    def prompt(self, view: OperatorView) -> str:
        return "Click the grip inside the ball to start" if view.state.waiting else "Stay inside the ball"

    def routine(self, see: ViewSource, force_n: float) -> Iterator[Step]:
        def aim_m() -> Array | None:
            view = see()
            return None if view.state.done else self._ahead_m(view)

        while see().state.waiting:
            yield Reach(vec(self.waypoints_m[0]), self.settings.tolerance_mm / 3000)
            yield from click(see)
        yield Pursue(aim_m)

    def _ball(self, centre_m: Array, role: Role) -> Tube:
        return Tube(np.array([centre_m]), self._radius_m, role, hollow=True)

    def _ahead_m(self, view: OperatorView) -> Array:
        """The path is no secret, so the display can show where the ball will be when the ghost's motion arrives."""
        return self._places_m(np.array([view.state.time_s + view.lead_s]))[0]

    def _places_m(self, t_s: Array) -> Array:
        return np.column_stack([np.interp(t_s, self._t_s, column) for column in self.waypoints_m.T])


def _mean_travel_m(sizes_m: Array, rates: Array) -> float:
    """How far the path goes for each radian, on average over many turns."""
    angles_rad = np.outer(np.linspace(0, 500, 5000), rates)
    return np.linalg.norm(sizes_m * rates * np.cos(angles_rad), axis=1).mean()
