"""The robot's side. It knows its robots' sensors, the scene as modelled, and what comes over its transport."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from math import inf
from typing import Annotated, Any, NamedTuple

import numpy as np

from console.control.guard import Guard
from console.core.compiled import Array, Record, kernel, ready
from console.core.numpy_view import bound, for_code
from console.core.tick import TICK_S
from console.core.vec import Vec
from console.link.receiver import Receiver
from console.link.sender import Sender
from console.link.transport import Transport
from console.protocol.packets import BufferSetting, CommandPacket, FeedbackPacket
from console.protocol.signals import MOST_ARMS, SLAVE_SCHEME
from console.protocol.states import Fault, SlaveMode
from console.protocol.telemetry import SlaveSignals
from console.robot.arm import Arm
from console.robot.base import Robot, RobotError
from console.robot.settings import ArmSettings
from console.scene.task_model import TaskModel
from console.schemes.registry import SCHEMES, SignalPlaces
from console.settings.prediction import PredictionSettings
from console.sites.deferred import Deferred, WorkerError
from console.sites.slave_arm import SlaveArm
from console.sites.slave_settings import SlaveSettings
from predictors import Context, Predictor

_GAP_S = 0.03  # After a gap in the commands this long...
_RECOVERY_S = 0.25  # ...the tool takes this long to be on track.
# What `_listen` leaves for Python to do.
_CHANGE = 1
_FORECAST = 2
_RESTART = 4

# Given settings and their number, it has a command predictor for each arm, or None. It must not wait.
PredictorSource = Callable[[PredictionSettings, int], Sequence[Predictor] | None]


class TaskPrior(NamedTuple):
    """What the command predictor is told of the task, if the user opts in."""

    goal_m: Vec | None = None
    has_targets: bool = False  # The goal is whatever target the camera shows.
    path: Array | None = None  # Rows of time and position, from wherever the path is placed.


class SlaveSetup(NamedTuple):
    """What the slave site starts from. The master site knows the same."""

    settings: SlaveSettings
    arm_settings: ArmSettings
    arms: Sequence[Arm]
    task_model: TaskModel
    prior: TaskPrior = TaskPrior()


class SlaveSite(Record):
    """It has its own safety state: it holds when commands stop, and stops its robots on a fault of its own."""

    command: CommandPacket
    feedback: FeedbackPacket
    signals: SlaveSignals
    arms: Annotated[list[SlaveArm], MOST_ARMS]
    arm_count: int
    outage_after_s: float
    arrived_s: float
    recovering_s: float
    refuses_settings: bool
    forecasts_late: int
    buffer: BufferSetting

    __slots__ = ("receiver", "robots", "schemes", "settings")

    def __init__(
        self,
        setup: SlaveSetup,
        robots: Sequence[Robot],
        transport: Transport,
        predictors: PredictorSource,
        report: Callable[[str, str], None],
        clock_offset_s: float = 0.0,
    ) -> None:
        """`clock_offset_s` is how far this clock is ahead of the master's. Only the recorded delays use it."""
        self.arm_count = len(robots)
        self.arrived_s = -inf
        for i, arm in enumerate(setup.arms):
            self.arms[i] = SlaveArm(setup.arm_settings, arm, setup.task_model)
            self.arms[i].released = robots[i].simulated
        self.robots = robots
        self.schemes: list[Any] = []  # The running scheme's half for each arm, if it has one.
        self._setup = setup
        self._transport = transport
        self._load_predictors = predictors
        self._report = report
        self._arms = self.arms[: self.arm_count]
        self.receiver = Receiver(self.command, self.arm_count, clock_offset_s)
        self.receiver.on_delivery = self._observe
        self._sender = Sender(self.feedback, self.arm_count, setup.settings.feedback_rate_hz)
        self._predictors: Sequence[Predictor] = ()
        self._scheme_steps: list[Callable[[], None]] = []
        self._newest_command = ready(self._newest)
        self._listen_step = partial(ready(self._listen), self.receiver)
        self._finish_step = partial(ready(self._finish), self.receiver)
        self._arm_steps = [(robot, ready(arm.step), arm.target) for robot, arm in zip(robots, self._arms, strict=True)]
        self._fill_steps = [(arm, arm.playout, ready(arm.fill)) for arm in self._arms]
        self.feedback.task_state = setup.task_model.task_state
        self.settings = setup.settings
        self._configure(-inf, setup.settings)

    def step(self, t_s: float) -> None:
        """One tick, at this site's own time."""
        if self._workers:
            self._consult_workers(t_s)
        self.receiver.step(t_s, self._transport.receive(t_s))
        needs = self._listen_step(t_s)
        if needs & _CHANGE:
            self._change(t_s)
        if needs & _FORECAST:
            self._forecast()
        if needs & _RESTART:
            self._restart_scheme()
        for step in self._scheme_steps:
            step()
        self.drive(t_s)
        self._finish_step(t_s)
        data = self._sender.due(t_s)
        if data:
            self._transport.send(t_s, data)

    def drive(self, t_s: float) -> None:
        """The robots' part of a tick. By itself, it lets a simulated arm take up its load before a run."""
        for robot, step, target in self._arm_steps:
            try:
                if step(robot.read(t_s)):
                    robot.write(t_s, target)
                else:
                    robot.stop()
            except RobotError as error:
                self._on_robot_error(robot, error)

    def rest_predictors(self) -> None:
        """Only for a run in which no forecast can ever be needed."""
        self.receiver.on_delivery = None

    def _on_robot_error(self, robot: Robot, error: RobotError) -> None:
        if not self.arms[0].fault:
            self._report("robot", str(error))
        self._fail(Fault.ROBOT_ERROR)
        with suppress(RobotError):
            robot.stop()

    def _fail(self, fault: Fault) -> None:
        for arm in self._arms:
            arm.fault = arm.fault or fault

    def _observe(self) -> None:
        """Gives the predictors the newest command."""
        goal_m = self._goal_m() if self._guided else None
        for i, predictor in enumerate(self._predictors):
            sent_s, position_m, velocity_m_s = self._newest_command(i)
            predictor.observe(sent_s, position_m, Context(velocity_m_s, goal_m, self._path))

    def _change(self, t_s: float) -> None:
        """The newest command has another jitter buffer, or other settings."""
        command = self.command
        if not self.receiver.buffering:  # If it is, it has read this from newer commands, as they arrived.
            self.receiver.hold(command.buffer.hold_s, command.buffer.timed)
        if command.settings_number == self.feedback.settings_number:
            return
        self.feedback.settings_number = command.settings_number
        before = self._predictors
        settings = self._setup.settings.changed_by(self.receiver.text)
        self.refuses_settings = settings is None or not self._configure(t_s, settings)
        if self.refuses_settings:
            self._fail(Fault.BAD_SETTINGS)
        elif self._predictors != before:
            self._observe()

    def _configure(self, t_s: float, settings: SlaveSettings) -> bool:
        """Returns whether it could."""
        predictors = self._load_predictors(settings.prediction, self.feedback.settings_number)
        if predictors is None:
            return False
        if settings.trial != self.settings.trial:
            for predictor in predictors:
                predictor.forget()
        self.settings = settings
        self._predictors = predictors
        self._workers = [predictor for predictor in predictors if isinstance(predictor, Deferred)]
        self.outage_after_s = settings.outage_after_s
        self._sender.set_rate(settings.feedback_rate_hz, t_s)
        self._guided = settings.prediction.use_goal
        for arm, model in zip(self._arms, self._setup.arms, strict=True):
            arm.target.kp = settings.control.kp
            arm.target.kv = settings.control.kv
            arm.target.compensated = settings.control.compensator
            arm.playout.reach_m = settings.prediction.reach_mm / 1000
            arm.governor.guard = Guard(settings.guard, model.home_m)
        path = self._setup.prior.path
        self._path = None
        place = settings.path
        if settings.prediction.use_goal and path is not None and place is not None:
            self._path = np.column_stack([place.start_s + path[:, 0], place.start_m + place.scale * path[:, 1:]])
        return True

    def _goal_m(self) -> Any:
        prior = self._setup.prior
        return self.feedback.task_state.target_m[:] if prior.has_targets else prior.goal_m

    def _consult_workers(self, t_s: float) -> None:
        try:
            for worker in self._workers:
                self.forecasts_late += worker.tick(t_s)
        except WorkerError:
            self._fail(Fault.DEAD_WORKER)

    def _forecast(self) -> None:
        for i, (arm, playout, fill) in enumerate(self._fill_steps):
            if arm.needs_forecast:
                fill(tuple(self._predictors[i].predict(playout.playing_s).mean.tolist()))

    def _restart_scheme(self) -> None:
        control = self.settings.control
        scheme = SCHEMES[control.scheme]
        self.schemes = []
        self._scheme_steps = []
        for arm in self._arms:
            arm.signal_places = SignalPlaces(SLAVE_SCHEME, scheme.slave_signals)
            if scheme.Slave is not None:
                half = scheme.Slave(control.own(), for_code(scheme.Slave.step, arm.state))
                self.schemes.append(half)
                self._scheme_steps.append(bound(half.step, arm.state))

    @kernel
    def _newest(self, arm: int) -> tuple[float, Vec, Vec]:
        """That arm's command: its stamp, position and velocity."""
        goal = self.command.arms[arm].goal
        return self.command.sent_s, goal.position_m, goal.velocity_m_s

    @kernel
    def _listen(self, receiver: Receiver, t_s: float) -> int:
        """Sets each arm's goal from the newest command, and the safety state. Returns what `step` must do."""
        command = self.command
        feedback = self.feedback
        fresh = receiver.tick(t_s)
        if command.sequence == 0:
            return 0
        if fresh:
            self.arrived_s = t_s
        new_settings = command.settings_number != feedback.settings_number
        new_buffer = command.buffer.timed != self.buffer.timed or command.buffer.hold_s != self.buffer.hold_s
        self.buffer = command.buffer
        link_lost = t_s - self.arrived_s > self.outage_after_s
        restarts = command.epoch != feedback.epoch
        # Nothing jumps at the very start, unless the first packets were lost.
        gently = feedback.epoch != 0 or command.sent_s >= self.outage_after_s
        feedback.epoch = command.epoch
        resumes = feedback.fault != Fault.NONE and command.cleared_fault >= feedback.fault_number
        if resumes:
            feedback.fault = Fault.NONE
        needs = (_RESTART if restarts else 0) | (_CHANGE if new_settings or new_buffer else 0)
        for i in range(self.arm_count):
            arm = self.arms[i]
            state = arm.state
            state.fresh = fresh
            if fresh:
                state.command = command.arms[i]
            state.delay_rate = command.delay_rate
            arm.target.paused = command.paused
            played_s = arm.playout.playing_s
            missing = arm.playout.play(t_s, command.sent_s, command.lead_s, state)
            if self.outage_after_s < arm.playout.playing_s - played_s < inf:  # The delay has dropped: the goal leaps.
                arm.governor.ease()
            if restarts:
                arm.restart(gently)
            if resumes or not arm.fault:
                arm.fault = feedback.fault
            if self.refuses_settings and not new_settings and not arm.fault:
                arm.fault = Fault.BAD_SETTINGS
            arm.must_hold = state.goal.hold = state.goal.hold or link_lost or arm.fault != Fault.NONE
            arm.needs_forecast = missing and not state.goal.hold
            if arm.needs_forecast:
                needs |= _FORECAST
        holds = self.arms[0].state.goal.hold
        feedback.mode = SlaveMode.LINK_LOST if link_lost else SlaveMode.HOLDING if holds else SlaveMode.FOLLOWING
        return needs

    @kernel
    def _finish(self, receiver: Receiver, t_s: float) -> None:
        """Fills in the feedback packet."""
        command = self.command
        feedback = self.feedback
        gap_s = t_s - self.arrived_s
        self.recovering_s = _RECOVERY_S if gap_s > _GAP_S else self.recovering_s - TICK_S
        feedback.sequence += 1
        feedback.sent_s = t_s
        feedback.task_state = self.arms[0].task_state
        feedback.echoes = command.sequence > 0
        if feedback.echoes:
            feedback.echo_sent_s = command.sent_s
            feedback.echo_held_s = gap_s
            feedback.echo_waited_s = receiver.waited_s
            feedback.transit_s = receiver.transit_s
        for i in range(self.arm_count):
            arm = self.arms[i]
            arm.state.feedback.playing_s = arm.playout.playing_s if feedback.echoes else 0.0
            arm.state.feedback.settled = arm.governor.eased == 1.0 and self.recovering_s <= 0
            feedback.arms[i] = arm.state.feedback
            if arm.fault and not feedback.fault:
                feedback.fault = arm.fault
                feedback.fault_number += 1
        if feedback.fault:
            feedback.mode = SlaveMode.FAULT
        self.signals.slave_state = feedback.mode
