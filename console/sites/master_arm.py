"""One arm at the master site: from the hand's motion to its command, its ghost and the wrench for the hand."""

from math import inf, sqrt

from console.control.governor import ReferenceGovernor
from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import NO_ROTATION, ZERO, Quat, Vec, capped, distance, dot, length, mix, mul
from console.protocol.packets import OPEN_GRIPPER_M, Command, Feedback
from console.protocol.states import Fault
from console.protocol.telemetry import MasterArmSignals
from console.robot.arm import Arm
from console.robot.settings import ArmSettings
from console.scene.task_model import TaskModel
from console.schemes.base import MasterState
from console.schemes.registry import SignalPlaces
from console.sites.hand import NO_ORIENTATION, Hand
from console.sites.safety import Safety
from console.sites.twin import Twin
from drivers.base import CLUTCH, ENABLE, GRIP

NO_WIDTH = -1.0  # Of a grip that is only a button.
DISPLAYS = ("twin", "command", "none")
TWIN, RAW_COMMAND, NO_GHOST = range(len(DISPLAYS))
_SILENT_ARMED_S = 0.04
_SILENT_S = 0.5
_COASTING_S = 0.01  # How long the last velocity stands with no new sample.
_HANDOVER_S = 2.0  # Plus a round trip: one scheme's force fades into the next one's.
_HANDOVER_M = 0.02  # It is gone once the hand has backed off this far, so that it never chases the hand.
_LARGEST = 1e6  # No sound sample comes near it.


class MasterArm(Record):
    state: MasterState
    command: Command
    hand: Hand
    safety: Safety
    twin: Twin
    signals: MasterArmSignals
    signal_places: SignalPlaces
    modelled: bool  # The task has an environment model, which sets the surfaces.
    clicks: bool
    hold_to_enable: bool
    scale: float
    halve_scale_s: float
    paused: bool
    enabled: bool
    coupled: bool
    sampled_s: float
    width_m: float  # The device's gripper.
    measured_n: Vec
    felt_n: Vec
    pressed_n: float
    handover: float  # The share of `handover_n`, the last scheme's force, in what is felt.
    handover_n: Vec

    def __init__(self, settings: ArmSettings, arm: Arm, task_model: TaskModel) -> None:
        at_rest = task_model.at_rest(arm.home_m, arm.home_quat, arm.home_rad.tolist())
        self.hand = Hand(arm.home_m, task_model.free_axes)
        self.twin = Twin(ReferenceGovernor(settings, arm, task_model))
        self.state.hand_m = arm.home_m
        self.state.feedback = at_rest
        self.state.task_state = task_model.task_state
        self.state.surfaces = self.state.twin_surfaces = at_rest.surfaces
        self.state.presence = 1.0
        self.modelled = task_model.environment_model is not None
        self.clicks = task_model.clicks
        self.width_m = NO_WIDTH

    def restart(self) -> None:
        """The command carries on from where the robot will be, which a stop, a plan or a soft scheme has changed."""
        state = self.state
        self.hand.position_m = state.hand_m = self.twin.governor.position_m
        state.payload[:] = [0.0] * len(state.payload)
        state.signals[:] = [0.0] * len(state.signals)
        state.felt_nm = ZERO
        state.stiffness_n_m = 0.0
        state.stiffened = 0.0
        self.handover = 0.0
        self.handover_n = ZERO

    @kernel
    def sense(
        self,
        t_s: float,
        sampled: bool,
        position_m: Vec,
        velocity_m_s: Vec,
        buttons: int,
        quat: Quat,
        angular_rad_s: Vec,
        width_m: float,
    ) -> None:
        """Takes the device's sample, if it has given one, and gets the scheme's state ready."""
        safety = self.safety
        hand = self.hand
        size = length(position_m) + length(velocity_m_s) + length(angular_rad_s) + abs(width_m)
        if sampled and not size + abs(quat[0]) + length(quat[1:]) < _LARGEST:
            safety.fault(Fault.BAD_HAND)
            sampled = hand.anchored = False
        changed = hand.buttons ^ buttons if sampled else 0
        if sampled:
            hand.buttons = buttons
            self.width_m = width_m
            self.sampled_s = t_s
        elif t_s - self.sampled_s > (_SILENT_ARMED_S if safety.armed() else _SILENT_S):
            safety.fault(Fault.SILENT_DEVICE)
            hand.anchored = False
        self.enabled = hand.buttons & ENABLE != 0 or not self.hold_to_enable
        steering = self.enabled and hand.buttons & CLUTCH == 0 and not self._planned()
        self.coupled = safety.moving() and steering and not self.paused
        self._grip(changed & GRIP != 0)
        hand.scale = self.scale / (1 + self.state.round_trip_s / self.halve_scale_s)
        if sampled:
            hand.move(position_m, velocity_m_s, quat, angular_rad_s, self.coupled)
        elif t_s - self.sampled_s > _COASTING_S or not self.coupled:
            hand.velocity_m_s = hand.angular_rad_s = ZERO
        self._believe(t_s)

    @kernel
    def act(self, t_s: float) -> None:
        """After the scheme's step: sets the wrench for the device, and the command."""
        state = self.state
        safety = self.safety
        self.felt_n = mix(state.felt_n, self.handover_n, self.handover)
        if self.handover > 0:
            leaving_m_s = max(dot(state.hand_m_s, self.handover_n) / (length(self.handover_n) + 1e-9), 0.0)
            fading = 1 / (_HANDOVER_S + state.round_trip_s) + leaving_m_s / _HANDOVER_M
            self.handover = max(self.handover - fading * TICK_S, 0.0)
        too_stiff = state.stiffness_n_m > state.stiffness_limit_n_m
        softened_n = mul(self.felt_n, state.stiffness_limit_n_m / state.stiffness_n_m if too_stiff else 1.0)
        sound = state.goal.sound_with(state.payload) and abs(state.stiffness_n_m) + abs(state.stiffened) < inf
        if not sound and length(self.felt_n) < inf:
            safety.fault(Fault.BAD_GOAL)
        safety.stiffened = state.stiffened
        safety.gate(softened_n, state.felt_nm, self.enabled, self.coupled, self.hand.device_m_s, state.round_trip_s)
        self._command(sound)
        self.twin.step(t_s, self.command, state.twin_surfaces)

    @kernel
    def report(self, shown: Feedback, display: int) -> None:
        """`shown` is the feedback that the operator's view has."""
        state = self.state
        hand = self.hand
        feedback = state.feedback
        row = self.signals
        row.hand_m = hand.device_m
        row.hand_q = NO_ROTATION if hand.device_quat == NO_ORIENTATION else hand.device_quat
        row.master_m = self.twin.goal.position_m
        row.master_q = self.command.rotation
        row.master_m_s = self.twin.goal.velocity_m_s
        row.master_rad_s = self.command.angular_rad_s
        row.master_gripper_m = self.command.gripper_m
        row.seen_m = feedback.position_m
        row.seen_grip = feedback.grip
        row.view_m = shown.position_m
        for j in range(len(row.view_joint_rad)):
            row.view_joint_rad[j] = shown.joints_rad[j]
        row.view_grip = shown.grip
        row.ghost_m = (self.twin.position_m, row.master_m, feedback.position_m)[display]
        # In an outage the robot may have stopped anywhere since it was last seen.
        row.ghost_std_m = sqrt(self.twin.variance_m2) + (1 - state.presence) * distance(row.ghost_m, row.seen_m)
        row.predicted_n = self.twin.force_n
        row.measured_n = self.measured_n
        row.measured_nm = feedback.torque_nm
        row.felt_n = self.felt_n
        row.felt_nm = state.felt_nm
        row.device_n = self.safety.force_n
        row.device_nm = self.safety.torque_nm
        surface = feedback.surfaces[0]
        row.model_m = surface.point_m
        row.model_normal = surface.normal if surface.known else ZERO
        row.model_stiffness_n_m = surface.stiffness_n_m
        row.model_friction = surface.friction
        row.scale = hand.scale
        row.guard = self.twin.governor.guard.alert
        row.plan = self._planned()
        row.coupled = hand.counted
        row.clutch = hand.buttons & CLUTCH != 0
        row.grip = hand.buttons & GRIP != 0
        self.signal_places.copy(state.signals, row.master_scheme)

    @kernel
    def _planned(self) -> bool:
        return self.command.plan.number > self.command.finished_plan

    @kernel
    def _grip(self, changed: bool) -> None:
        command = self.command
        held = self.hand.buttons & GRIP != 0
        if self.coupled and changed:  # Only a press or a release, so that coupling again never drops a load.
            command.grip = held
        elif self.clicks and not held:  # There is no load, and a grip left shut would lose a click.
            command.grip = False
        if self.width_m == NO_WIDTH:
            command.gripper_m = 0.0 if command.grip else OPEN_GRIPPER_M
        elif self.coupled:
            command.gripper_m = max(self.width_m, 0.0)

    @kernel
    def _believe(self, t_s: float) -> None:
        state = self.state
        state.t_s = t_s
        state.hand_m = self.hand.position_m
        state.hand_m_s = self.hand.velocity_m_s
        state.twin_m = self.twin.governor.position_m
        state.rotation = self.command.rotation
        state.grip = self.command.grip
        if not self.modelled:
            for i in range(state.feedback.surface_count):
                state.surfaces[i] = state.feedback.surfaces[i]
                state.twin_surfaces[i] = state.feedback.surfaces[i]

    @kernel
    def _command(self, sound: bool) -> None:
        state = self.state
        safety = self.safety
        command = self.command
        command.angular_rad_s = self.hand.angular_rad_s
        if safety.moving():
            command.goal = state.goal
            command.rotation = self.hand.rotation
        if safety.armed() and self.coupled and safety.gain < 1:
            # Until force has ramped in, the hand sinks further than it means to. The slave must not follow suit.
            force_n = command.goal.force_n
            command.goal.force_n = capped(force_n, max(self.pressed_n, safety.gain * length(force_n)))
        else:
            self.pressed_n = length(command.goal.force_n)
        if sound:
            for i in range(len(command.payload)):
                command.payload[i] = state.payload[i]
        command.goal.hold = self.paused or not safety.moving()
        if not safety.moving():
            command.aborted_plan = command.plan.number
