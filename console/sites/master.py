"""The operator's side. It knows the device, the robot and scene as modelled, and what comes over its transport."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import Annotated, Any

from console.control.guard import ALERTS, Guard
from console.control.supervisor import SupervisorSettings
from console.core.compiled import Record, kernel, ready
from console.core.numpy_view import bound, for_code
from console.core.vec import ZERO, Vec, copied
from console.link.receiver import Receiver
from console.link.route import Routes
from console.link.sender import Sender
from console.link.transport import Transport
from console.protocol.packets import BufferSetting, CommandPacket, FeedbackPacket
from console.protocol.signals import MASTER_SCHEME, MOST_ARMS
from console.protocol.states import FAULT_TEXTS, Fault, State
from console.protocol.telemetry import MasterSignals
from console.robot.arm import Arm
from console.scene.task_model import TaskModel
from console.schemes.registry import SCHEMES, SignalPlaces
from console.settings.model import Scenario
from console.sites.deferred import Deferred, WorkerError
from console.sites.delay import DelayOutlook
from console.sites.feedback_playout import FeedbackPlayout
from console.sites.hand import NO_ORIENTATION
from console.sites.link_monitor import LinkMonitor
from console.sites.master_arm import DISPLAYS, NO_GHOST, NO_WIDTH, MasterArm
from console.sites.plans import Plans
from console.sites.slave_settings import outage_after_s, slave_settings
from console.sites.view import View
from drivers import Device, Sample, Wrench
from predictors import Predictor

_NO_SAMPLE = Sample(ZERO, ZERO)
_HALTED = (State.STOPPED, State.FAULT)


class MasterSite(Record):
    command: CommandPacket
    feedback: FeedbackPacket  # The newest.
    shown: FeedbackPacket  # The one in the operator's view.
    signals: MasterSignals
    arms: Annotated[list[MasterArm], MOST_ARMS]
    arm_count: int
    link: LinkMonitor
    buffer: BufferSetting  # This site's own.
    display: int
    lead: float
    view_delay_s: float
    paused: bool  # The hands are uncoupled and the robot holds, with no fault. A plan waits.
    # For the device, after each step.
    armed: bool
    displayed_m: Vec  # Where the display has the first tool.
    # What the last step found, and what has been reported of it.
    fault: int
    seen_fault: int  # The number of the slave's newest.
    alert: int
    reported_alert: int
    reported_outage: bool
    forecasts_late: int

    __slots__ = ("plans", "receiver", "safety", "schemes")

    def __init__(
        self,
        scenario: Scenario,
        routes: Routes,
        arms: Sequence[Arm],
        task_model: TaskModel,
        device: Device,
        transport: Transport,
        report: Callable[[str, str], None],
        clock_offset_s: float = 0.0,
    ) -> None:
        """`routes` is the link that the console has asked for. `clock_offset_s` is how far this clock is ahead of the
        slave's, and only the recorded delays use it."""
        self.arm_count = len(arms)
        self.link = LinkMonitor(routes)
        for i, arm in enumerate(arms):
            self.arms[i] = MasterArm(scenario.robot, arm, task_model)
            self.feedback.arms[i] = self.arms[i].state.feedback
        self.feedback.task_state = task_model.task_state
        self.shown = self.feedback
        self.displayed_m = arms[0].home_m
        self._arms = self.arms[: self.arm_count]
        self._homes_m = [arm.home_m for arm in arms]
        self._joints = arms[0].joints
        self.safety = self._arms[0].safety  # All arms are always in the same state.
        for own in self._arms:
            own.safety.state = State.FORCE_OFF
            own.command.goal.position_m = own.hand.position_m
            own.command.rotation = own.hand.rotation
            own.hand.scale = scenario.master.scale

        self._transport = transport
        self._report = report
        self._sender = Sender(self.command, self.arm_count, routes.command.impairment.packet_rate_hz)
        self.receiver = Receiver(self.feedback, self.arm_count, clock_offset_s)
        self._first_settings = self._slave_settings = slave_settings(scenario, routes)
        self._settings_text = b""  # What has changed since then, until the slave has echoed it.

        self._newest = self._received = self.feedback.memory()
        self._view = View(scenario.view, self.shown.memory())
        self._playout: FeedbackPlayout | None = None
        self._consult_delay: Callable[[float], None] | None = None
        self._workers: list[Deferred] = []
        self.plans = Plans(self._arms[0].command, self._arms[0].state.feedback, arms[0].home_m, report)
        self._listen_step = partial(ready(self._listen), self.receiver)
        self._act_step = ready(self._act)
        self._sense_steps = [ready(arm.sense) for arm in self._arms]
        model = task_model.environment_model
        self._model_steps = [bound(model.step, arm.state) for arm in self._arms] if model else []
        self._control = scenario.control
        self._routes: Routes | None = None
        self.configure(0.0, scenario, routes, device)
        self._restart_scheme()

    def configure(self, t_s: float, scenario: Scenario, routes: Routes, device: Device) -> None:
        """What the slave needs of these settings goes with the next commands."""
        for arm, home_m in zip(self._arms, self._homes_m, strict=True):
            arm.scale = scenario.master.scale
            arm.halve_scale_s = (scenario.master.halve_scale_ms or inf) / 1000
            arm.hold_to_enable = scenario.safety.hold_to_enable
            arm.twin.governor.guard = guard = Guard(scenario.guard, home_m)
            arm.state.force_limit_n = min(scenario.robot.max_force_n, guard.stop_n)
            arm.safety.configure(scenario, device)
            gearing = arm.safety.force_scale * scenario.master.scale
            arm.state.stiffness_limit_n_m = arm.safety.stiffness_limit_n_m / gearing if gearing else inf
        prediction = scenario.prediction
        self.display = DISPLAYS.index(prediction.display)
        self.lead = prediction.lead if SCHEMES[scenario.control.scheme].leads else 0.0
        self._view.configure(scenario.view)
        self.view_delay_s = scenario.view.delay_ms / 1000
        if routes is not self._routes:
            self._routes = routes
            self.link.expect(t_s, routes, outage_after_s(scenario, routes.feedback))
            self._sender.set_rate(routes.command.impairment.packet_rate_hz, t_s)
        kept = self._slave_settings
        self.tell_slave(**dict(slave_settings(scenario, routes)) | {"trial": kept.trial, "path": kept.path})
        self._choose_scheme(scenario)

    def tell_slave(self, **changes: Any) -> None:
        """Changes fields of the SlaveSettings."""
        settings = self._slave_settings.model_copy(update=changes)
        if settings != self._slave_settings:
            self._settings_text = settings.changes_from(self._first_settings)
            self._slave_settings = settings
            self.command.settings_number += 1

    def begin_trial(self) -> None:
        """The slave's predictor forgets what it has learnt."""
        self.tell_slave(trial=self._slave_settings.trial + 1)

    def forecast_with(self, scenario: Scenario, feedback: Predictor | None, delay: Deferred | None) -> None:
        settings = scenario.prediction
        if feedback is None:
            self._playout = None
            self._newest = self._received
        elif self._playout is None or self._playout.predictor is not feedback:
            self._playout = FeedbackPlayout(feedback, self._joints)
        self.receiver.on_delivery = None
        if self._playout:
            self._playout.limit(settings.reach_mm / 1000)
            self.receiver.on_delivery = partial(self._playout.observe, self._received)
        outlook = self.link.outlook
        self._consult_delay = partial(outlook.consult, delay) if delay else None
        self._workers = [predictor for predictor in (feedback, delay) if isinstance(predictor, Deferred)]
        if delay is None:
            self.link.outlook = DelayOutlook()
        outlook.buffered = settings.buffer_sigmas is not None
        outlook.sigmas = settings.buffer_sigmas or 0.0

    def change_device(self, t_s: float) -> None:
        for arm in self._arms:
            arm.hand.anchored = False
            arm.sampled_s = t_s
            arm.safety.enter(State(arm.safety.state))  # Force ramps in again.

    def request(self, state: State, reason: str) -> None:
        """Enter a state, unless that would change nothing or hide a fault."""
        now = State(self.safety.state)
        if state == now or (state, now) in ((State.ARMING, State.ARMED), (State.STOPPED, State.FAULT)):
            return
        for arm in self._arms:
            arm.safety.enter(state)
        self._report({State.STOPPED: "stop", State.FAULT: "fault"}.get(state, "state"), reason)
        if now in _HALTED and state not in _HALTED:
            self.command.cleared_fault = self.seen_fault
            self._restart_scheme()

    def send_plan(self, settings: SupervisorSettings) -> None:
        self.plans.send(settings, moving=self.safety.state not in _HALTED)

    def step(self, t_s: float, sample: Sample | None) -> None:
        """One tick, at this site's own time. Afterwards `wrenches` are for the device."""
        if self._workers:
            self._consult_workers(t_s)
        self.receiver.step(t_s, self._transport.receive(t_s))
        if self._playout:
            self._bridge(t_s, self._playout)
        if self._consult_delay:
            self._consult_delay(t_s)
        self._view.step(t_s, self._newest)
        self._listen_step(t_s)
        if self.plans.active and self.plans.just_finished():
            self._take_over_from_plan()
        for sense in self._sense_steps:
            position_m, velocity_m_s, buttons, quat, angular_rad_s, width_m, second = sample or _NO_SAMPLE
            width_m = NO_WIDTH if width_m is None else width_m
            sampled = sample is not None
            sense(t_s, sampled, position_m, velocity_m_s, buttons, quat or NO_ORIENTATION, angular_rad_s, width_m)
            sample = second
        for step in self._steps:
            step()
        if self._act_step(t_s):
            self._tell()
        data = self._sender.due(t_s)
        if data:
            if self._settings_text and self.feedback.settings_number == self.command.settings_number:
                self._settings_text = b""
            self._transport.send(t_s, data + self._settings_text)

    def wrenches(self) -> list[Wrench]:
        """For each hand."""
        return [Wrench(copied(arm.safety.force_n), copied(arm.safety.torque_nm)) for arm in self._arms]

    def _bridge(self, t_s: float, playout: FeedbackPlayout) -> None:
        self._newest = self._received
        if playout.step(t_s, self.receiver.fresh):
            self._newest = playout.packet_bytes
            self._arms[0].state.feedback.force_n = playout.force_n

    def _consult_workers(self, t_s: float) -> None:
        try:
            for worker in self._workers:
                self.forecasts_late += worker.tick(t_s)
        except WorkerError:
            self.request(State.FAULT, FAULT_TEXTS[Fault.DEAD_WORKER])

    def _take_over_from_plan(self) -> None:
        arm = self._arms[0]
        arm.twin.governor.position_m = arm.state.feedback.reference_m
        arm.command.grip = arm.state.feedback.grip
        self._restart_scheme()

    def _choose_scheme(self, scenario: Scenario) -> None:
        old = self._control
        new = self._control = scenario.control
        if (old.scheme, old.own()) != (new.scheme, new.own()):
            self._restart_scheme()
            for arm in self._arms:
                arm.handover = 1.0
                arm.handover_n = arm.felt_n

    def _restart_scheme(self) -> None:
        scheme = SCHEMES[self._control.scheme]
        self.command.epoch += 1
        self.schemes = []
        self._steps = list(self._model_steps)
        for arm in self._arms:
            arm.restart()
            arm.state.heard = False
            arm.state.round_trip_s = self.link.round_trip_s
            arm.signal_places = SignalPlaces(MASTER_SCHEME, scheme.master_signals)
            half = scheme.Master(self._control.own(), for_code(scheme.Master.step, arm.state))
            self.schemes.append(half)
            self._steps.append(bound(half.step, arm.state))

    def _tell(self) -> None:
        """Passes on what `_act` has found."""
        if self.alert != self.reported_alert:
            self.reported_alert = self.alert
            self._report("guard", ALERTS[self.alert])
        if self.fault:
            self._report("fault", FAULT_TEXTS[Fault(self.fault)])
        if self.link.outage != self.reported_outage:
            self.reported_outage = self.link.outage
            self._report("outage", "link lost" if self.link.outage else "link restored")
        self.receiver.hold(self.buffer.hold_s, self.buffer.timed)

    @kernel
    def _listen(self, receiver: Receiver, t_s: float) -> None:
        arrived = receiver.tick(t_s)
        link = self.link
        packet = self.feedback
        link.listen(t_s, arrived, packet, receiver.waited_s, receiver.transit_s)
        self.fault = Fault.NONE
        if packet.fault_number > self.seen_fault:  # Whatever has been sent since, only Resume may end it.
            self.seen_fault = packet.fault_number
            self.fault = packet.fault
        heard = packet.epoch == self.command.epoch
        for i in range(self.arm_count):
            arm = self.arms[i]
            state = arm.state
            arm.paused = self.paused
            state.fresh = arrived
            state.heard = heard
            state.round_trip_s = link.round_trip_s
            state.presence = link.presence
            if arrived:
                state.feedback = packet.arms[i]
                state.task_state = packet.task_state
                arm.measured_n = state.feedback.force_n
                if packet.fault and packet.fault_number > self.command.cleared_fault:
                    arm.twin.governor.position_m = state.feedback.reference_m
                if packet.echoes:
                    arm.twin.correct(t_s, state.feedback, state.enclosed)

    @kernel
    def _act(self, t_s: float) -> bool:
        """Fills in the command and the signals. Returns whether there is anything for `_tell`."""
        link = self.link
        command = self.command
        link.look_ahead()
        self.alert = 0
        for i in range(self.arm_count):
            if self.fault:
                self.arms[i].safety.halt()
            self.arms[i].act(t_s)
            self.fault = self.fault or self.arms[i].safety.cause
        for i in range(self.arm_count):
            arm = self.arms[i]
            if self.fault:  # One arm's fault stops them all.
                arm.safety.halt()
                arm.command.goal.hold = True
            arm.state.delay_rate = link.outlook.rate
            arm.report(self.shown.arms[i], self.display)
            command.arms[i] = arm.command
            self.alert = self.alert or arm.twin.governor.guard.alert
        command.sequence += 1
        command.sent_s = t_s
        command.paused = self.paused
        command.lead_s = self.lead * link.forward_s
        command.delay_rate = link.outlook.rate
        held_s = self.buffer.hold_s
        timed = self.buffer.timed
        link.set_buffers(command.buffer, self.buffer)
        self._report_signals(t_s)
        buffer_changed = self.buffer.hold_s != held_s or self.buffer.timed != timed
        news = self.alert != self.reported_alert or link.outage != self.reported_outage
        return self.fault != Fault.NONE or news or buffer_changed

    @kernel
    def _report_signals(self, t_s: float) -> None:
        link = self.link
        first = self.arms[0]
        lead_s = self.command.lead_s
        self.armed = first.safety.armed()
        self.displayed_m = first.signals.view_m if self.display == NO_GHOST else first.signals.ghost_m
        row = self.signals
        row.t_s = t_s
        row.ghost_for_s = t_s + link.forward_s - lead_s
        row.ghost_lead_s = 0.0 if self.display == NO_GHOST else link.expected_s + self.view_delay_s - lead_s
        row.round_trip_s = link.round_trip_s
        row.expected_round_trip_s = link.expected_s
        row.state = first.safety.state
        row.outage = link.outage
        row.view_task = self.shown.task_state
