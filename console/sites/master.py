"""The operator's side. It knows the device, the nominal robot, the scene as modelled, and the feedback."""

from collections.abc import Callable
from functools import partial
from math import inf, sqrt

from console.control.governor import ReferenceGovernor
from console.control.guard import ALERTS, CLEAR, Guard
from console.control.supervisor import SupervisorSettings
from console.core.compiled import Record, kernel, ready
from console.core.tick import TICK_S
from console.core.vec import NO_TURN, ZERO, Quat, Vec, capped, clamp, distance, dot, length, mix, mul
from console.protocol.packets import Command, Feedback
from console.protocol.states import State
from console.protocol.telemetry import Telemetry
from console.robot.arm import Arm
from console.scene.environment_model import EnvironmentModel
from console.scene.task_model import TaskModel
from console.schemes.base import MasterState
from console.schemes.registry import SCHEMES
from console.settings.model import Scenario
from console.settings.prediction import PredictionSettings
from console.sites.deferred import Deferred
from console.sites.delay import DelayOutlook
from console.sites.feedback_playout import FeedbackBridge
from console.sites.hand import NO_ORIENTATION, Hand
from console.sites.plans import Plans
from console.sites.safety import BAD_HAND, BAD_ROBOT, CAUSES, SILENT_DEVICE, STUCK, Safety
from console.sites.twin import Twin
from console.sites.view import View
from drivers import Device, Sample
from drivers.base import CLUTCH, ENABLE, GRIP
from predictors import Predictor

_SILENT_ARMED_S = 0.04
_SILENT_S = 0.5
_COASTING_S = 0.01  # How long the last velocity stands with no new sample.
_FADE_OUT_S = 0.3
_FADE_IN_S = 1.2
_ROUND_TRIP_S = 0.1
_HANDOVER_S = 2.0  # Plus a round trip: one scheme's force fades into the next one's.
_HANDOVER_M = 0.02  # It is gone once the hand has backed off this far, so that it never chases the hand.
_NO_SAMPLE = Sample(ZERO, ZERO)
_DISPLAYS = ("twin", "command", "none")


class MasterSite(Record):
    state: MasterState
    command: Command
    hand: Hand
    safety: Safety
    twin: Twin
    environment_model: EnvironmentModel
    outlook: DelayOutlook

    measured_n: Vec
    waited_s: float  # How long the newest feedback was in the jitter buffer.
    shown: Feedback
    view_delay_s: float
    outage_after_s: float
    forward_share: float  # Of the round trip. With two clocks, it cannot be measured.
    display: int
    lead: float
    expected_s: float
    scale: float
    halve_scale_s: float
    clicks: bool
    hold_to_enable: bool
    enabled: bool
    coupled: bool
    paused: bool  # The hand is uncoupled and the robot holds, with no fault. A plan waits.
    outage: bool
    timed: bool
    sampled_s: float
    arrived_s: float
    felt_n: Vec
    pressed_n: float
    handover: float
    handover_n: Vec

    __slots__ = ("armed", "displayed_m", "live_scale", "plans")

    def __init__(
        self, scenario: Scenario, arm: Arm, task_model: TaskModel, device: Device, report: Callable[[str, str], None]
    ) -> None:
        self.hand = Hand(arm.home_m, task_model.free)
        self.twin = Twin(ReferenceGovernor(scenario.robot, arm, task_model))
        at_rest = task_model.at_rest(arm.home_m, arm.home_rad.tolist())
        self.state = MasterState(arm.home_m, ZERO, at_rest, at_rest.surfaces, presence=1.0)
        self.environment_model = task_model.environment_model
        self.twin.surfaces = at_rest.surfaces
        self.clicks = task_model.clicks
        self.shown = at_rest
        self.safety.state = State.FORCE_OFF
        self._joints = arm.joints
        self._bridging: Predictor | None = None
        self._bridge: FeedbackBridge | None = None
        self._consult: Callable[[float], None] | None = None
        self._state, self._inbox, self._outbox = (self.state, self.state.feedback.memory(), self.command.memory())
        self._view = View(scenario.view, self.shown.memory())
        self._newest = self._inbox.tobytes()
        self._report = report
        self._control = scenario.control
        self._outage = False
        self._kernels = ready(self._sense), ready(self._act)
        self.armed = False
        self.displayed_m = arm.home_m
        self.live_scale = scenario.master.scale
        self._home_m = arm.home_m
        self._alert = CLEAR
        self.plans = Plans(self.command, self.state.feedback, arm.home_m, report)
        self.configure(scenario, device)
        self._restart_scheme()

    def configure(self, scenario: Scenario, device: Device) -> None:
        self.scale = scenario.master.scale
        self.hold_to_enable = scenario.safety.hold_to_enable
        self.halve_scale_s = (scenario.master.halve_scale_ms or inf) / 1000
        self.twin.governor.guard = guard = Guard(scenario.guard, self._home_m)
        self.state.force_limit_n = min(scenario.robot.max_force_n, guard.stop_n)
        self.display = _DISPLAYS.index(scenario.prediction.display)
        self.lead = scenario.prediction.lead * SCHEMES[scenario.control.scheme].leads
        self._view.configure(scenario.view)
        self.view_delay_s = scenario.view.delay_ms / 1000
        self.safety.configure(scenario, device)
        gearing = self.safety.force_scale * scenario.master.scale
        self.state.stiffness_limit_n_m = self.safety.stiffness_limit_n_m / gearing if gearing else inf
        old = self._control
        new = scenario.control
        self._control = new
        if (old.scheme, old.own()) != (new.scheme, new.own()):
            self._restart_scheme()
            self.handover = 1.0
            self.handover_n = self.felt_n

    def forecast_with(self, settings: PredictionSettings, feedback: Predictor | None, delay: Deferred | None) -> None:
        if feedback is not self._bridging:
            self._bridging = feedback
            self._bridge = FeedbackBridge(feedback, self._joints) if feedback else None
        if self._bridge:
            self._bridge.limit(settings.reach_mm / 1000)
        self._consult = partial(self.outlook.consult, delay) if delay else None
        if delay is None:
            self.outlook = DelayOutlook()
        self.outlook.buffered = settings.buffer_sigmas is not None
        self.outlook.sigmas = settings.buffer_sigmas or 0.0

    def change_device(self, t_s: float) -> None:
        self.hand.anchored = False
        self.sampled_s = t_s
        self.safety.enter(State(self.safety.state))  # Force ramps in again.

    def request(self, state: State, reason: str) -> None:
        """Enter a state, unless that would change nothing or hide a fault."""
        now = State(self.safety.state)
        halted = now in (State.STOPPED, State.FAULT)
        if state == now or (state, now) in ((State.ARMING, State.ARMED), (State.STOPPED, State.FAULT)):
            return
        self.safety.enter(state)
        self._report({State.STOPPED: "stop", State.FAULT: "fault"}.get(state, "state"), reason)
        if halted and state in (State.FORCE_OFF, State.ARMING):
            self._restart_scheme()

    def send_plan(self, settings: SupervisorSettings) -> None:
        self.plans.send(settings, moving=self.safety.state not in (State.STOPPED, State.FAULT))

    def step(self, t_s: float, sample: Sample | None, arrivals: list[bytes], row: Telemetry) -> tuple[bytes, Vec]:
        """Returns the packet to send and the force for the device."""
        sense, act = self._kernels
        if arrivals:
            self._inbox[:] = self._newest = arrivals[-1]
        if self._bridge and (bridged := self._bridge.step(t_s, arrivals)):
            self._newest = bridged
            self._state.feedback.force_n = self._bridge.force_n
        if self._consult:
            self._consult(t_s)
        if self.plans.active and self.plans.just_finished():
            feedback = self.state.feedback
            self.twin.governor.position_m = feedback.reference_m
            self.command.grip = feedback.grip
            self._restart_scheme()
        self._view.step(t_s, self._newest)
        position_m, velocity_m_s, buttons, quat = sample or _NO_SAMPLE
        sense(t_s, bool(arrivals), sample is not None, position_m, velocity_m_s, quat or NO_ORIENTATION, buttons)
        self._scheme_step(self._state)
        force_n, self.displayed_m, self.live_scale, self.armed, cause, outage, alert = act(t_s, row)
        if alert != self._alert:
            self._alert = alert
            self._report("guard", ALERTS[alert])
        if cause:
            self._report("fault", CAUSES[cause])
        if outage != self._outage:
            self._outage = outage
            self._report("outage", "link lost" if outage else "link restored")
        return self._outbox.tobytes(), force_n

    def _restart_scheme(self) -> None:
        """The command carries on from where the robot will be, which a stop, a plan or a soft scheme has changed."""
        name = self._control.scheme
        state = self.state
        self.hand.position_m = state.hand_m = self.twin.governor.position_m
        self.command.epoch += 1
        self.command.scheme = list(SCHEMES).index(name)
        state.extra[:] = [0.0] * len(state.extra)
        state.stiffness_n_m = 0.0
        state.stiffened = 0.0
        state.energy_j = 0.0
        state.progress = 0
        self.handover = 0.0
        self.handover_n = ZERO
        self._scheme_step = ready(SCHEMES[name].Master(self._control.own(), state).step)

    @kernel
    def _sense(
        self, t_s: float, arrived: bool, sampled: bool, position_m: Vec, velocity_m_s: Vec, quat: Quat, buttons: int
    ) -> None:
        safety = self.safety
        hand = self.hand
        self._listen(t_s, arrived)
        if sampled and not length(position_m) + length(velocity_m_s) + abs(quat[0]) + length(quat[1:]) < 1e6:
            safety.fault(BAD_HAND)
            sampled = hand.anchored = False
        changed = hand.buttons ^ buttons if sampled else 0
        if sampled:
            hand.buttons = buttons
            self.sampled_s = t_s
        elif t_s - self.sampled_s > (_SILENT_ARMED_S if safety.armed() else _SILENT_S):
            safety.fault(SILENT_DEVICE)
            hand.anchored = False
        self.enabled = hand.buttons & ENABLE != 0 or not self.hold_to_enable
        planned = self.command.plan.number > self.command.finished_plan
        steering = self.enabled and hand.buttons & CLUTCH == 0 and not planned
        self.coupled = safety.moving() and steering and not self.paused
        if self.coupled and changed & GRIP:  # Only a press or a release, so that coupling again never drops a load.
            self.command.grip = buttons & GRIP != 0
        elif self.clicks and hand.buttons & GRIP == 0:  # There is no load, and a grip left shut would lose a click.
            self.command.grip = False
        hand.scale = self.scale / (1 + self.state.round_trip_s / self.halve_scale_s)
        if sampled:
            hand.move(position_m, velocity_m_s, quat, self.coupled)
        elif t_s - self.sampled_s > _COASTING_S or not self.coupled:
            hand.velocity_m_s = ZERO
        state = self.state
        state.hand_m = hand.position_m
        state.hand_m_s = hand.velocity_m_s
        model = self.environment_model
        twin = self.twin
        if state.fresh:
            model.register(state.feedback)
        model.meet(state.hand_m, twin.governor.position_m, self.command, state.feedback, state.surfaces, twin.surfaces)
        twin.enclosed = model.solid()

    @kernel
    def _listen(self, t_s: float, arrived: bool) -> None:
        state = self.state
        feedback = self.state.feedback
        state.fresh = arrived
        state.heard = feedback.epoch == self.command.epoch
        if not length(feedback.position_m) + length(feedback.force_n) < inf:
            self.safety.fault(BAD_ROBOT)
        elif arrived:
            self.measured_n = feedback.force_n
            if feedback.stuck and state.heard:
                self.safety.fault(STUCK)
                self.twin.governor.position_m = feedback.reference_m
            if feedback.echo_sequence:
                measured_s = t_s - feedback.echo_sent_s - feedback.echo_held_s
                share = min((t_s - self.arrived_s) / _ROUND_TRIP_S, 1.0) if self.timed else 1.0
                state.round_trip_s += (measured_s - state.round_trip_s) * share
                self.timed = True
                self.outlook.measure(measured_s, feedback.echo_waited_s + self.waited_s)
            self.arrived_s = t_s
            self.twin.correct(t_s, feedback)
        # The first packet is not late until it has had time to cross.
        heard_s = self.arrived_s if feedback.sequence else state.round_trip_s
        self.outage = feedback.outage or t_s - heard_s > self.outage_after_s
        state.presence = clamp(state.presence + TICK_S / (-_FADE_OUT_S if self.outage else _FADE_IN_S), 0.0, 1.0)

    @kernel
    def _act(self, t_s: float, row: Telemetry) -> tuple[Vec, Vec, float, bool, int, bool, int]:
        """Returns the device's force, the displayed tool, the scale, whether armed, any new fault, and two alerts."""
        state = self.state
        safety = self.safety
        command = self.command
        self.felt_n = mix(state.felt_n, self.handover_n, self.handover)
        if self.handover > 0:
            leaving_m_s = max(dot(state.hand_m_s, self.handover_n) / (length(self.handover_n) + 1e-9), 0.0)
            fading = 1 / (_HANDOVER_S + state.round_trip_s) + leaving_m_s / _HANDOVER_M
            self.handover = max(self.handover - fading * TICK_S, 0.0)
        too_stiff = state.stiffness_n_m > state.stiffness_limit_n_m
        softened_n = mul(self.felt_n, state.stiffness_limit_n_m / state.stiffness_n_m if too_stiff else 1.0)
        safety.stiffened = state.stiffened
        safety.gate(softened_n, self.enabled, self.coupled, self.hand.device_m_s, state.round_trip_s)
        if safety.moving() or command.sequence == 0:
            command.goal = state.goal
            command.turn = self.hand.turn
        if safety.armed() and self.coupled and safety.gain < 1:
            # Until force has ramped in, the hand sinks further than it means to. The slave must not follow suit.
            force_n = command.goal.force_n
            command.goal.force_n = capped(force_n, max(self.pressed_n, safety.gain * length(force_n)))
        else:
            self.pressed_n = length(command.goal.force_n)
        for i in range(len(command.extra)):
            command.extra[i] = state.extra[i]
        command.paused = self.paused
        command.goal.hold = self.paused or not safety.moving()
        if not safety.moving():
            command.aborted_plan = command.plan.number
        command.sequence += 1
        command.sent_s = t_s
        command.echo_sequence = state.feedback.sequence
        self.expected_s = self.outlook.step(state.round_trip_s)
        command.lead_s = self.lead * self.expected_s * self.forward_share
        command.delay_rate = state.delay_rate = self.outlook.rate
        self.twin.step(t_s, command)
        self._report_signals(t_s, row)
        cause = safety.cause
        safety.cause = 0
        displayed_m = self.shown.position_m if self.display == 2 else row.ghost_m
        return (
            safety.force_n,
            displayed_m,
            self.hand.scale,
            safety.armed(),
            cause,
            self.outage,
            self.twin.governor.guard.alert,
        )

    @kernel
    def _report_signals(self, t_s: float, row: Telemetry) -> None:
        state = self.state
        hand = self.hand
        command = self.command
        feedback = self.state.feedback
        row.hand_m = hand.device_m
        row.hand_q = NO_TURN if hand.device_quat == NO_ORIENTATION else hand.device_quat
        row.master_m = self.twin.goal.position_m
        row.master_q = command.turn
        row.seen_m = feedback.position_m
        row.seen_grip = feedback.grip
        row.view_m = self.shown.position_m
        for j in range(len(row.view_joint_rad)):
            row.view_joint_rad[j] = self.shown.joints_rad[j]
        row.view_grip = self.shown.grip
        row.view_task = self.shown.task_state
        row.ghost_lead_s = (self.expected_s + self.view_delay_s - command.lead_s) * (self.display != 2)
        row.ghost_m = (self.twin.position_m, row.master_m, feedback.position_m)[self.display]
        row.ghost_for_s = t_s + self.expected_s * self.forward_share - command.lead_s
        # In an outage the robot may have stopped anywhere since it was last seen.
        row.ghost_std_m = sqrt(self.twin.variance_m2) + (1 - state.presence) * distance(row.ghost_m, row.seen_m)
        row.predicted_n = self.twin.force_n
        row.measured_n = self.measured_n
        row.felt_n = self.felt_n
        row.device_n = self.safety.force_n
        surface = feedback.surfaces[0]
        row.model_m = surface.point_m
        row.model_normal = surface.normal if surface.known else ZERO
        row.model_stiffness_n_m = surface.stiffness_n_m
        row.round_trip_s = state.round_trip_s
        row.model_friction = surface.friction
        row.expected_round_trip_s = self.expected_s
        row.master_energy_j = state.energy_j
        row.progress = state.progress
        row.scale = hand.scale
        row.guard = self.twin.governor.guard.alert
        row.plan = command.plan.number > command.finished_plan
        row.state = self.safety.state
        row.outage = self.outage
        row.coupled = hand.counted
        row.clutch = hand.buttons & CLUTCH != 0
        row.grip = hand.buttons & GRIP != 0
