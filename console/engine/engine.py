"""The tick: both sites, the link between them, and the true robot. It owns no clock, port or file."""

import struct

import numpy as np

from console.core.tick import TICK_S
from console.core.vec import Vec
from console.engine.forecasters import Forecasters
from console.link.channel import Channel
from console.link.route import Routes
from console.protocol.packets import COMMAND_BYTES, FEEDBACK_BYTES
from console.protocol.signals import WIDTH, Event
from console.protocol.states import State
from console.protocol.telemetry import Telemetry
from console.robot.arm import Arm
from console.robot.plant import Plant
from console.settings.model import Scenario
from console.sites.deferred import WorkerError
from console.sites.master import MasterSite
from console.sites.slave import SlaveSite
from console.tasks.base import OperatorView, Task
from drivers import Device, Sample

_SETTLE_TICKS = 1000
_LINK_AT = Telemetry.command_age_s.offset
_LINK_AND_CLOCK = struct.Struct(f"{WIDTH - _LINK_AT // 8}d")


class Engine:
    def __init__(
        self, scenario: Scenario, arm: Arm, task: Task, routes: Routes, forecasters: Forecasters, device: Device
    ) -> None:
        self.t_s = 0.0
        self.events: list[Event] = []
        task_model = task.task_model()
        self.plant = Plant(arm, scenario.robot, task.solids(), task.referee(), task.opening(), scenario.seed)
        self.master = MasterSite(scenario, arm, task_model, device, self.report)
        self.slave = SlaveSite(scenario, arm, task_model, forecasters.running["command"])
        seed = scenario.seed if scenario.link.seed is None else scenario.link.seed
        self.commands = Channel(routes.command, f"{seed}/command", COMMAND_BYTES)
        self.feedback = Channel(routes.feedback, f"{seed}/feedback", FEEDBACK_BYTES)
        self.master.state.round_trip_s = routes.command.typical_s + routes.feedback.typical_s
        self._task = task
        self._wiring = self.plant.wiring
        self._row = Telemetry()
        self._row_bytes = self._row.memory()
        self._clock_offset_s = scenario.link.clock_offset_s
        self._expect(scenario, routes)
        self.forecast_with(scenario, forecasters)
        # The robot is already holding its start pose when a trial begins, not dropping under its tool.
        for tick in range(-_SETTLE_TICKS, 0):
            self.plant.step(tick * TICK_S, self._row)
            self.slave.step(tick * TICK_S + self._clock_offset_s, [], self._wiring, self._row)
        self.plant.overload.active = False
        if task.setback_m.any():
            shift = "{:.0f}, {:.0f}, {:.0f} mm".format(*(1000 * task.setback_m).round() + 0.0)
            self.report("task", f"the scene and its model were moved by {shift}, so that the tool starts clear")

    def report(self, kind: str, text: str) -> None:
        self.events.append(Event(self.t_s, kind, text))

    def look(self) -> OperatorView:
        """The operator's display, and no more."""
        row = self._row
        return OperatorView(
            row.view_task, self._task.as_shown(np.array(row.view_m)), bool(row.view_grip), None, row.ghost_lead_s
        )

    def reroute(self, scenario: Scenario, routes: Routes) -> None:
        self.commands.reroute(routes.command, self.t_s)
        self.feedback.reroute(routes.feedback, self.t_s)
        self._expect(scenario, routes)

    def forecast_with(self, scenario: Scenario, forecasters: Forecasters) -> None:
        running = forecasters.running
        self.slave.configure(scenario, running["command"])
        self.master.forecast_with(scenario.prediction, running.get("feedback"), forecasters.deferred.get("delay"))
        self._deferred = list(forecasters.deferred.values())
        self._timing = "delay" in running
        self._buffer()

    def tick(self, t_s: float, sample: Sample | None) -> Vec:
        """Returns the force for the device."""
        self.t_s = t_s
        row = self._row
        wiring = self._wiring
        arrivals = self.feedback.receive(t_s)
        if self._deferred:
            self._consult_workers(t_s)
        command, device_n = self.master.step(t_s, sample, arrivals, row)
        self.commands.send(t_s, command)
        if self.plant.step(t_s, row):
            self.report("overload", self.plant.overload.describe())
        arrivals = self.commands.receive(t_s)
        if self._timing:
            self._buffer()
        self.feedback.send(t_s, self.slave.step(t_s + self._clock_offset_s, arrivals, wiring, row))
        return device_n

    def row(self, late_s: float = 0.0, compute_s: float = 0.0, skipped: int = 0) -> bytes:
        """The last tick's signals, with the timing that only its caller knows."""
        link = self.commands.counters(self.t_s) + self.feedback.counters(self.t_s)
        _LINK_AND_CLOCK.pack_into(self._row_bytes, _LINK_AT, *link, late_s, compute_s, skipped)
        return self._row_bytes.tobytes()

    def _consult_workers(self, t_s: float) -> None:
        for predictor in self._deferred:
            late = predictor.late
            try:
                predictor.tick(t_s)
            except WorkerError as error:
                self.master.request(State.FAULT, str(error))
            self._row.forecasts_late += predictor.late - late

    def _buffer(self) -> None:
        """The master stamps each command with its play-out time, and holds back the feedback itself."""
        master = self.master
        commands = self.commands
        feedback = self.feedback
        self.slave.waited_s, master.waited_s = commands.waited_s, feedback.waited_s
        commands.hold_s = (buffer_s := master.outlook.buffer_s) * master.forward_share
        feedback.hold_s = buffer_s - commands.hold_s

    def _expect(self, scenario: Scenario, routes: Routes) -> None:
        """What the sites are told about the link: its packet rates, and how its delay is shared."""
        self.slave.outage_after_s, self.master.outage_after_s = (
            max(scenario.link.outage_after_ms / 1000, 3 / route.impairment.packet_rate_hz) for route in routes
        )
        round_trip_s = routes.command.typical_s + routes.feedback.typical_s
        self.master.forward_share = routes.command.typical_s / round_trip_s if round_trip_s else 0.0
