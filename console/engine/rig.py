"""An engine with its device: all that real and virtual time have in common."""

import json
import operator
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

import drivers
from console.core.errors import InputError
from console.core.tick import TICK_S
from console.core.vec import Vec, add_scaled, copied
from console.engine.engine import Engine
from console.engine.forecasters import Forecasters
from console.engine.masters import NOT_HOMED, Call, Homing, Pointer, open_master
from console.engine.routines import routine
from console.engine.shared_display import Assignment, SharedDisplay, find_display
from console.engine.trial_clock import TrialClock
from console.link.route import Routes, plan
from console.link.trace import read_trace
from console.protocol.signals import DONE, Event
from console.protocol.states import State
from console.robot.arm import load_arm
from console.robot.registry import ROBOTS
from console.settings.model import Scenario
from console.settings.scenario import differences, input_files
from console.sites.slave import TaskPrior
from console.sites.slave_settings import PathPlacement
from console.tasks.registry import TASKS, make_task
from console.trials.format import Header
from drivers import Device, DeviceError
from drivers.base import CLUTCH, GRIP
from drivers.replay import Replay
from drivers.steps import Readout, Step

HALTED = (State.STOPPED, State.FAULT)
_LINGER_S = 0.5


class Change(NamedTuple):
    """New settings, with whatever they need already loaded."""

    scenario: Scenario
    routes: Routes | None
    forecasters: Forecasters | None
    device: Device | None
    text: str


class Rig:
    def __init__(
        self, scenario: Scenario, pointer: Pointer | None = None, real_time: bool = False, homing: Homing = NOT_HOMED
    ) -> None:
        """A device with no motor starts armed. A physical one never does."""
        self.scenario = scenario
        self.arm = load_arm(scenario.robot)

        self.routes = plan(scenario.link)
        self._pointer = pointer
        self._real_time = real_time
        self.forecasters = Forecasters(scenario.prediction, self.arm.joints, real_time)
        self._display: SharedDisplay | None = None  # Where an emulator's hand is watching.
        self.device = self._open(scenario, operator.call, homing)
        try:
            axes = scenario.task.axes or _axes_of(self.device)
            self.task = make_task(scenario.task.model_copy(update={"axes": axes}), self.arm, scenario.seed)
            self._assign()
            prior = _task_prior(scenario, self.arm.home_m, self.device)
            self.engine = Engine(scenario, [self.arm], self.task, self.routes, self.forecasters, self.device, prior)
            self._check_feel()
        except BaseException:
            self.close()
            raise
        self.layout = self.engine.layout
        self._shown = self.engine.master.shown.task_state
        self._done_s = inf
        self.trial_clock = TrialClock(scenario, self.engine.true_task_state)
        self._replay_from = (0.0, self.arm.home_m)
        self._paused_s = inf  # When the present pause began.
        self._replay_late_s = 0.0
        self._replaying = isinstance(self.device, Replay)
        self._guide()
        self.request = self.engine.master.request
        self._script = self._scripted(scenario, 0.0)
        self._master = self.engine.master
        self._first_arm = self._master.arms[0]
        self._force_n = self._master.safety.force_n  # Live views, since they are read on every tick.
        self._displayed_m = self._master.displayed_m
        self._hand = self._first_arm.hand
        if not ROBOTS[scenario.robot.driver].simulated:
            self.request(State.STOPPED, "a real robot starts stopped")
        elif not self.device.physical:
            self.request(State.ARMING, "force armed")

    def step(self, t_s: float) -> None:
        engine = self.engine
        device = self.device
        sample = None
        engine.t_s = t_s
        while self._script and self._script[0][0] <= t_s:
            self._script.pop(0)[1]()
        try:
            sample = device.read(min(t_s, self._paused_s) - self._replay_late_s if self._replaying else t_s)
        except DeviceError as error:
            self.request(State.FAULT, str(error))
        if sample and device.physical and (keys := self._keys()):
            sample = sample._replace(buttons=sample.buttons | keys)  # Many devices have no buttons.
        engine.tick(t_s, sample)
        master = self._master
        try:
            if device.hands == 1 and not device.max_torque_nm:
                device.write(t_s, copied(self._force_n), master.armed)
            else:
                device.write_wrenches(t_s, master.wrenches(), master.armed)
        except DeviceError as error:
            self.request(State.FAULT, str(error))
        displayed_m = copied(self._displayed_m)
        device.show(displayed_m, self._hand.scale)
        if self._display is not None:
            self._display.show(displayed_m, self._hand.scale, self._readout(), engine.operator_view)

    def done(self, t_s: float) -> bool:
        """Whether a timed run should end early. The operator first gets a moment to see the task finished."""
        if self._done_s == inf and self.scenario.end_when_done and self._shown.phase == DONE:
            self._done_s = t_s
        return t_s >= self._done_s + _LINGER_S or self.trial_clock.has_run_out(t_s)

    def header(self, clock: str) -> Header:
        """What a recording needs to explain itself."""
        safety = self.engine.master.safety
        return {
            "clock": clock,
            "scenario": self.scenario.model_copy(update={"task": self.task.section}).model_dump(mode="json"),
            "simulated_operator": self.scenario.master.driver == "simulated"
            or self.device.identity.get("emulated", False)
            or (isinstance(self.device, Replay) and self.device.motion.simulated),
            "device_limits": safety.limits()._asdict() | {"force_scale": safety.force_scale},
            "device": dict(self.device.identity),
            "home_rad": self.arm.home_rad.tolist(),
            "predictors": self.forecasters.described,
            "input_files": [str(path) for path in input_files(self.scenario)],
            "requested_link": {way: route.requested() for way, route in self.routes._asdict().items()},
        }

    def take_events(self) -> list[Event]:
        events = self.engine.events
        self.engine.events = []
        if any(event.kind == "fault" for event in events):
            self.device.homing = None  # A wrong one may be the cause, or the board may have lost it.
        return events

    def begin_trial(self, before: "Rig | None" = None) -> None:
        """A recording starts, or this run follows another."""
        if not self.scenario.prediction.keep_adaptation:
            self.forecasters.forget_at_master()
            if self.engine.master.command.sequence:  # Before the first tick, the slave's has learnt nothing.
                self.engine.master.begin_trial()
        elif before is not None:
            self.forecasters.inherit(before.forecasters)

    def pause(self) -> None:
        """Uncouple the hand and hold the robot, with no fault."""
        self.engine.master.paused = True
        self._paused_s = self.engine.t_s

    def carry_on(self) -> None:
        """A replay takes up its motion where it left off."""
        if self._replaying:
            self._replay_late_s += self.engine.t_s - self._paused_s
        self.engine.master.paused = False
        self._paused_s = inf
        self._guide()

    def send_plan(self) -> None:
        self.engine.master.send_plan(self.scenario.supervisor)

    def abort_plan(self) -> None:
        self.engine.master.plans.abort()

    def cut_link(self, duration_s: float) -> None:
        self.engine.link.cut(self.engine.t_s + duration_s)
        self.engine.report("link", f"cut for {duration_s:g} s")

    def prepare(self, new: Scenario, call: Call = operator.call) -> Change:
        """The slow part of a change of settings. It leaves the running rig alone, so a thread can do it.

        `call` runs whatever reads a file.
        """
        old = self.scenario
        traces = [link.trace_reading for link in (old.link, new.link)]
        read: Call = (lambda *_: self.routes.command.trace) if traces[0] == traces[1] else partial(call, read_trace)
        return Change(
            new,
            plan(new.link, read) if new.link != old.link else None,
            Forecasters(new.prediction, self.arm.joints, self._real_time, self.forecasters),
            self._open(new, call) if _changes_device(old, new) else None,
            json.dumps(differences(old, new)),
        )

    def reopening(self, call: Call) -> Change:
        """Like `prepare`, for a device that was unplugged."""
        return Change(self.scenario, None, None, self._open(self.scenario, call), "{}")

    def apply(self, change: Change) -> None:
        engine = self.engine
        self.scenario = change.scenario
        engine.report("setting", change.text)
        self._script = self._scripted(change.scenario, engine.t_s + TICK_S / 2)
        if change.routes is not None:
            self.routes = change.routes
            engine.link.reroute(change.routes, engine.t_s)
        if change.device is not None:
            self.device.close()
            self.device = change.device
            self._assign()
            engine.master.change_device(engine.t_s)
            self._replay_from = (min(engine.t_s, self._paused_s), self._hand.position_m[:])
            self._replay_late_s = 0.0
            self._replaying = isinstance(self.device, Replay)
            if self.device.physical and engine.master.safety.state in (State.ARMING, State.ARMED):
                self.request(State.FORCE_OFF, "force off")
        engine.master.configure(engine.t_s, change.scenario, self.routes, self.device)
        if change.forecasters is not None:
            self.forecasters.close_at_master(but=change.forecasters)
            if change.forecasters.described != self.forecasters.described:
                engine.report("predictor", json.dumps(change.forecasters.described))
            self.forecasters = change.forecasters
        engine.forecast_with(change.scenario, self.forecasters)
        self._guide()

    def close(self) -> None:
        self.device.close()
        if hasattr(self, "engine"):
            self.engine.close()
        self.forecasters.close()
        if self._display is not None:
            self._display.assign(None)

    def _assign(self) -> None:
        """Tells an emulator's hand, if there is one, what the task is."""
        master = self.scenario.master
        self._display = find_display(master.port) if master.port and self.device.identity.get("emulated") else None
        if self._display is not None:
            self._display.assign(
                Assignment(
                    task=self.task.section,
                    operator=master.operator,
                    seed=self.scenario.seed,
                    home_m=self.arm.home_m,
                    slave_axes=self.device.identity["slave_axes"],
                )
            )

    def _keys(self) -> int:
        """The console's grip and clutch keys, which an emulator's hand can press too."""
        keys = self._pointer()[1] if self._pointer else 0
        return (keys | (self._display.keys if self._display else 0)) & (GRIP | CLUTCH)

    def _readout(self) -> Readout:
        """As on the display, which hides the gauge from a hand that can judge the task by feel."""
        master = self.engine.master
        safety = master.safety
        force_scale = safety.force_scale
        most_n = self._first_arm.state.force_limit_n
        held = master.paused or safety.state in HALTED
        if self.task.by_feel and master.armed and force_scale > 0:
            return Readout(None, force_scale, min(most_n, safety.limit_n / force_scale), held)
        return Readout(self._first_arm.felt_n[:], force_scale, most_n, held)

    def _check_feel(self) -> None:
        """A task that is judged by feel would be scored on a stimulus that the hand never got."""
        needed_n_m = self.task.needed_stiffness_n_m(self.task.settings)
        most_n_m = self.engine.master.arms[0].state.stiffness_limit_n_m
        if needed_n_m > most_n_m * 1.001:
            raise InputError(
                f"task: it needs {needed_n_m:.0f} N/m, and the device can render {most_n_m:.0f} N/m at this scale; "
                "soften the task, or lower safety.force_scale"
            )

    def _guide(self) -> None:
        """Tells the slave when and where a replay's path now begins."""
        if self.scenario.prediction.use_goal and self.scenario.master.path_columns:
            start_s, (x, y, z) = self._replay_from
            scale = self.scenario.master.scale
            path = PathPlacement(start_s=start_s + self._replay_late_s, start_m=(x, y, z), scale=scale)
            self.engine.master.tell_slave(path=path)

    def _scripted(self, scenario: Scenario, from_s: float) -> list[tuple[float, Callable[[], None]]]:
        """What is still to be done at set times, soonest first."""
        timed = ((scenario.supervisor.send_at_s, self.send_plan), (scenario.supervisor.abort_at_s, self.abort_plan))
        return sorted(((t_s, act) for t_s, act in timed if t_s is not None and t_s >= from_s), key=lambda due: due[0])

    def _open(self, scenario: Scenario, call: Call, homing: Homing = NOT_HOMED) -> Device:
        def steps() -> Iterator[Step]:  # Not begun until the task and the engine are there.
            yield from routine(scenario.master.operator, self.task, self.engine.operator_view)

        return open_master(scenario, steps(), self._pointer, call, homing, self._readout)


def _task_prior(scenario: Scenario, home_m: Vec, device: Device) -> TaskPrior:
    goal_mm = scenario.task.goal_mm
    path = None
    if isinstance(device, Replay) and device.motion.path_m is not None:
        path = np.column_stack([device.motion.t_s, device.motion.path_m])
    return TaskPrior(goal_mm and add_scaled(home_m, goal_mm, 0.001), TASKS[scenario.task.name].has_targets, path)


def _axes_of(device: Device) -> str:
    return "".join(sorted(name[-1] for name in device.identity.get("slave_axes", "xyz")))


def _changes_device(old: Scenario, new: Scenario) -> bool:
    return (
        old.master.model_copy(update={key: getattr(new.master, key) for key in ("scale", "halve_scale_ms")})
        != new.master
    )


def needs_restart(old: Scenario, new: Scenario) -> bool:
    """A physical device must let go of its port, and its axes shape the task, which cannot change under a robot."""
    fixed = [(s.robot, s.task, s.seed, s.link.seed, s.link.clock_offset_s) for s in (old, new)]
    if TASKS[new.task.name].by_feel and (old.master, old.safety) != (new.master, new.safety):
        return True  # What the device can render must be checked again.
    if _changes_device(old, new) and (old.master.path_columns or new.master.path_columns):
        return True  # The slave is given a replay's path only at the start.
    physical = any(drivers.find(s.master.driver).physical for s in (old, new))
    return fixed[0] != fixed[1] or (_changes_device(old, new) and physical)
