"""Both sites in one process, joined by an emulated link. It owns no clock, port or file."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from math import degrees, dist
from typing import Any

import numpy as np

from console.core.compiled import ready
from console.core.errors import InputError
from console.core.tick import TICK_S
from console.core.vec import length, rotation_rad
from console.engine.forecasters import CommandPredictors, Forecasters
from console.link.emulated import EmulatedLink
from console.link.route import Routes
from console.protocol import signals
from console.protocol.signals import Event, columns, layout, task_signals
from console.protocol.telemetry import TaskState
from console.robot.arm import Arm
from console.robot.base import Robot, RobotError, RobotSetup, TrueScene
from console.robot.registry import ROBOTS
from console.robot.reported import Reported
from console.schemes.registry import scheme_signals
from console.settings.model import Scenario
from console.sites.master import MasterSite
from console.sites.slave import SlaveSetup, SlaveSite, TaskPrior
from console.sites.slave_settings import slave_settings
from console.tasks.base import OperatorView, Task
from console.tasks.plain import PlainState
from drivers import Device, Sample

_SETTLE_TICKS = 1000
_AT_HOME_M = 0.005
_AT_HOME_DEG = 3.0
_RUN_SIGNALS = struct.Struct(f"{len(list(columns(0, 0, signals.RUN)))}d")  # type: ignore[arg-type]


class Engine:
    """It steps the two sites and gathers their signals. Nothing passes between them here."""

    def __init__(
        self,
        scenario: Scenario,
        arms: Sequence[Arm],
        task: Task,
        routes: Routes,
        forecasters: Forecasters,
        device: Device,
        prior: TaskPrior,
    ) -> None:
        self.t_s = 0.0
        self.events: list[Event] = []
        self.layout = layout(arms[0].joints, task.blocks, len(arms), scheme_signals() | task_signals(task.signals))
        self._task = task
        self._clock_offset_s = offset_s = scenario.link.clock_offset_s
        self.link = EmulatedLink(routes, scenario.seed if scenario.link.seed is None else scenario.link.seed, offset_s)
        self.master = MasterSite(
            scenario, routes, arms, task.task_model(), device, self.link.master_end, self.report, -offset_s
        )
        self.command_predictors = CommandPredictors()
        self.forecast_with(scenario, forecasters)
        self.robots: list[Robot] = []
        try:
            for arm in arms:
                self.robots.append(self._open_robot(scenario, arm))
            setup = SlaveSetup(slave_settings(scenario, routes), scenario.robot, arms, task.task_model(), prior)
            self.slave = SlaveSite(
                setup, self.robots, self.link.slave_end, self.command_predictors.take, self.report, offset_s
            )
            self._take_up_start(scenario, arms)
        except BaseException:
            self.close()
            raise
        self._run_signals = memoryview(bytearray(_RUN_SIGNALS.size))
        self._parts = self._parts_of_row()
        if task.setback_m.any():
            shift = "{:.0f}, {:.0f}, {:.0f} mm".format(*(1000 * task.setback_m).round() + 0.0)
            self.report("task", f"the scene and its model were moved by {shift}, so that the tool starts clear")

    @property
    def true_task_state(self) -> TaskState:
        """A live view of it, at the slave."""
        return self.slave.feedback.task_state

    def report(self, kind: str, text: str) -> None:
        self.events.append(Event(self.t_s, kind, text))

    def operator_view(self) -> OperatorView:
        """The operator's display, and no more."""
        site = self.master.signals
        arm = self.master.arms[0].signals
        tool_m = self._task.as_shown(np.array(arm.view_m))
        state = PlainState(site.view_task, self._task.signals)
        return OperatorView(state, tool_m, bool(arm.view_grip), None, site.ghost_lead_s)

    def forecast_with(self, scenario: Scenario, forecasters: Forecasters) -> None:
        """The slave takes up its own only when the settings that name it arrive."""
        self.command_predictors.load(scenario.prediction, self.master.command.settings_number, forecasters.commands)
        self.master.forecast_with(scenario, forecasters.running.get("feedback"), forecasters.deferred.get("delay"))

    def tick(self, t_s: float, sample: Sample | None) -> None:
        self.t_s = t_s
        self.master.step(t_s, sample)
        self.slave.step(t_s + self._clock_offset_s)

    def row(self, late_s: float = 0.0, compute_s: float = 0.0, skipped: int = 0) -> bytes:
        """The last tick's signals, with the timing that only its caller knows."""
        commands = self.link.commands
        feedback = self.link.feedback
        _RUN_SIGNALS.pack_into(
            self._run_signals, 0,
            commands.sent, commands.lost, commands.corrupted,
            feedback.sent, feedback.lost, feedback.corrupted,
            self.master.forecasts_late + self.slave.forecasts_late,
            late_s, compute_s, skipped,
        )  # fmt: skip
        return b"".join(self._parts)

    def close(self) -> None:
        self.command_predictors.close()
        robots = self.robots
        self.robots = []
        for robot in robots:
            with suppress(RobotError):
                robot.stop()
            robot.close()

    def _open_robot(self, scenario: Scenario, arm: Arm) -> Robot:
        name = scenario.robot.driver
        kind = ROBOTS[name]
        task = self._task
        logic = task.logic()
        scene = TrueScene(task.solids(), logic and ready(logic.step), task.initial_state())
        if not kind.has_scene and (scene.step or scene.solids.any()):
            raise InputError(f"task: {scenario.task.name} needs a simulated scene, and the robot {name} has none")
        own = ROBOTS.settings_of(name, scenario.robot)
        try:
            robot = kind(RobotSetup(own, scenario.robot, arm, scene, scenario.seed, self.report))
        except RobotError as error:
            raise InputError(f"robot: {error}") from error
        return Reported(robot) if robot.truth is None else robot

    def _take_up_start(self, scenario: Scenario, arms: Sequence[Arm]) -> None:
        """A run begins with the robot holding its start pose, not dropping under its tool or on its way there."""
        if ROBOTS[scenario.robot.driver].simulated:
            for tick in range(-_SETTLE_TICKS, 0):
                self.slave.drive(tick * TICK_S + self._clock_offset_s)
            return
        for robot, arm in zip(self.robots, arms, strict=True):
            try:
                state = robot.read(self._clock_offset_s)
            except RobotError as error:
                raise InputError(f"robot: {error}") from error
            away_m = dist(state.position_m, arm.home_m)
            away_deg = degrees(length(rotation_rad(state.orientation, arm.home_quat))) if arm.task_size == 6 else 0.0
            if not (away_deg < _AT_HOME_DEG and (any(state.orientation) or arm.task_size < 6)):
                raise InputError("robot: its tool is not turned as in the start pose; set robot.home_rad")
            if not away_m < _AT_HOME_M:
                raise InputError(f"robot: its tool is {1000 * away_m:.0f} mm from the start pose; set robot.home_rad")

    def _parts_of_row(self) -> list[memoryview]:
        """In the order of the groups of signals."""
        master = self.master
        slave = self.slave
        first, *others = (
            [master.arms[i].signals, slave.arms[i].signals, robot.truth] for i, robot in enumerate(self.robots)
        )
        before: list[Any] = [master.signals, slave.signals, *first, self.robots[0].scene_truth]
        before += [slave.receiver.signals, master.receiver.signals]
        after: list[Any] = [record for arm in others for record in arm]
        return [*(record.memory() for record in before), self._run_signals, *(record.memory() for record in after)]
