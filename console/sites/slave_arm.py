"""One arm at the slave site: from its command and its sensors to its next target."""

from math import hypot, radians, sqrt

from console.control.contact_estimator import ContactEstimator
from console.control.governor import ReferenceGovernor
from console.control.rotation_governor import RotationGovernor
from console.control.supervisor import Executor
from console.core.compiled import Record, kernel, shared
from console.core.vec import NO_ROTATION, ZERO, Quat, Vec, add, compose, distance, length, normalised, sub
from console.protocol.packets import OPEN_GRIPPER_M
from console.protocol.states import Fault
from console.protocol.telemetry import SlaveArmSignals, TaskState
from console.robot.arm import Arm
from console.robot.base import RobotCommand, RobotState
from console.robot.settings import ArmSettings
from console.scene.task_model import TaskModel
from console.schemes.base import SlaveState
from console.schemes.registry import SignalPlaces
from console.sites.command_playout import CommandPlayout

_AT_REST_M_S = 0.005
_STUCK_M = 0.025
_LARGEST = 1e9  # No sound reading comes near it.
_FACING = 0.5  # The square of a normal's part along an axis, for the surface to count as facing that way.


def _position_noise_m(settings: ArmSettings, arm: Arm) -> float:
    """Of the tool's position as the encoders give it. A step's deviation is 1/√12 of it."""
    return radians(hypot(settings.encoder_noise_deg, settings.encoder_step_deg / sqrt(12))) * arm.workspace.reach_m


class SlaveArm(Record):
    state: SlaveState
    target: RobotCommand
    task_state: TaskState  # As its robot last reported it.
    signals: SlaveArmSignals
    signal_places: SignalPlaces
    playout: CommandPlayout
    contacts: ContactEstimator
    governor: ReferenceGovernor
    rotation_governor: RotationGovernor
    executor: Executor
    home_quat: Quat
    holds_orientation: bool  # It has the joints to hold an orientation.
    needs_forecast: bool
    must_hold: bool  # The site's own word, which no scheme can undo.
    released: bool  # A real arm is not driven at all until the first command to move.
    fault: int

    def __init__(self, settings: ArmSettings, arm: Arm, task_model: TaskModel) -> None:
        noise_m = _position_noise_m(settings, arm)
        self.contacts = ContactEstimator(task_model.surfaces, settings.sensor_noise_n, noise_m, arm.home_m)
        self.governor = ReferenceGovernor(settings, arm, task_model)
        self.playout = CommandPlayout()
        self.home_quat = self.rotation_governor.orientation = arm.home_quat
        self.holds_orientation = arm.task_size == 6
        self.state.force_limit_n = settings.max_force_n
        self.must_hold = True
        self.state.feedback = task_model.at_rest(arm.home_m, arm.home_quat, arm.home_rad.tolist())
        self.target = RobotCommand(rotation=NO_ROTATION, gripper_m=OPEN_GRIPPER_M)

    @kernel
    def restart(self, gently: bool) -> None:
        """For a scheme that starts afresh."""
        if gently:
            self.governor.ease()
        else:
            self.governor.eased = 1.0
        for i in range(len(self.state.feedback.payload)):
            self.state.feedback.payload[i] = 0.0
        for i in range(len(self.state.signals)):
            self.state.signals[i] = 0.0

    @kernel
    def fill(self, forecast_m: Vec) -> None:
        self.playout.fill(forecast_m, self.state)

    @kernel
    def step(self, robot: RobotState) -> bool:
        """Sets the target and the feedback. Returns whether the robot may follow that target."""
        state = self.state
        if not state.goal.sound_with(state.feedback.payload):
            self._fail(Fault.BAD_GOAL)
            self.restart(True)
            state.goal = state.command.goal
        state.goal.hold |= self.must_hold
        self.released |= not self.must_hold
        if not _is_finite(robot):
            self._fail(Fault.BAD_ROBOT)
            return False
        self.task_state = robot.task_state
        self._sense(robot)
        governor = self.governor
        seat_m = sub(robot.position_m, robot.deflection_m)
        if distance(seat_m, governor.position_m) - length(robot.deflection_m) > _STUCK_M:
            self._fail(Fault.STUCK)
        driven = self.released and not self.fault
        if not driven:  # It will start again from wherever it comes to rest.
            state.goal.hold = True
            governor.position_m = seat_m
            governor.velocity_m_s = ZERO
            self.rotation_governor.orientation = robot.orientation
        self.signals.reference_m = governor.position_m
        self._govern()
        self._report(robot)
        return driven

    @kernel
    def _fail(self, fault: int) -> None:
        if not self.fault:
            self.fault = fault

    @kernel
    def _sense(self, robot: RobotState) -> None:
        contacts = self.contacts
        governor = self.governor
        contacts.update(robot.position_m, robot.force_n)
        for i in range(contacts.count):
            estimator = contacts.estimators[i]
            governor.meet(i, estimator.surface, estimator.height_m, estimator.force_n, estimator.rise_m_s)
            self.state.feedback.surfaces[i] = estimator.surface
        governor.sense(contacts.reading.smooth_n, robot.position_m, robot.deflection_m)
        governor.guard.watch(governor.load_n)
        governor.reach = robot.reach

    @kernel
    def _govern(self) -> None:
        command = self.state.command
        goal = self.state.goal
        governor = self.governor
        rotating = self.rotation_governor
        target = self.target
        contact_n, normals = governor.touching()
        planned = self.executor.steer(command, governor.position_m, contact_n, normals, goal)
        governor.step(goal)
        target.torque_nm = ZERO
        if goal.hold:
            rotating.angular_rad_s = ZERO
        else:
            target.rotation = normalised(command.rotation) if command.rotation != (0.0, 0.0, 0.0, 0.0) else NO_ROTATION
            target.torque_nm = command.torque_nm
            target.grip = self.executor.grip if planned else command.grip
            target.gripper_m = (0.0 if target.grip else OPEN_GRIPPER_M) if planned else command.gripper_m
            if self.holds_orientation:
                rotating.step(compose(target.rotation, self.home_quat), command.angular_rad_s, governor.reach)
        target.position_m = governor.position_m
        target.velocity_m_s = governor.velocity_m_s
        target.acceleration_m_s2 = governor.acceleration_m_s2
        target.orientation = rotating.orientation
        target.angular_rad_s = rotating.angular_rad_s
        target.force_n = self.contacts.estimated_n
        target.force_limit_n = governor.limit_n()

    @kernel
    def _report(self, robot: RobotState) -> None:
        feedback = self.state.feedback
        governor = self.governor
        feedback.position_m = robot.position_m
        feedback.orientation = robot.orientation
        feedback.velocity_m_s = robot.velocity_m_s
        feedback.angular_rad_s = robot.angular_rad_s
        feedback.force_n = self.contacts.reading.smooth_n
        feedback.torque_nm = robot.torque_nm
        feedback.grip = self.target.grip
        feedback.gripper_m = robot.gripper_m
        for j in range(len(robot.joints_rad)):
            feedback.joints_rad[j] = robot.joints_rad[j]
        feedback.reference_m = governor.position_m
        feedback.rotation = self.target.rotation
        feedback.estimated_n = self.contacts.estimated_n
        feedback.at_rest = length(governor.velocity_m_s) < _AT_REST_M_S
        feedback.at_edge = governor.reach.reached
        feedback.plan = self.executor.status

        row = self.signals
        row.estimated_n = feedback.estimated_n
        row.slave_grip = feedback.grip
        row.slave_guard = governor.guard.alert
        row.slave_plan = feedback.plan.number
        row.slave_orders_done = feedback.plan.done
        self.signal_places.copy(self.state.signals, row.slave_scheme)
        row.stiffness_n_m = row.place_m = ZERO
        for surface in feedback.surfaces:
            if surface.known:
                stiffness_n_m = surface.stiffness_n_m
                row.place_m = add(row.place_m, _where_facing(surface.normal, surface.point_m))
                row.stiffness_n_m = add(
                    row.stiffness_n_m, _where_facing(surface.normal, (stiffness_n_m, stiffness_n_m, stiffness_n_m))
                )


@shared
def _where_facing(normal: Vec, values: Vec) -> Vec:
    """The value for the axis that a surface faces along, and zero for the others."""
    return (
        values[0] if normal[0] ** 2 > _FACING else 0.0,
        values[1] if normal[1] ** 2 > _FACING else 0.0,
        values[2] if normal[2] ** 2 > _FACING else 0.0,
    )


@shared
def _is_finite(robot: RobotState) -> bool:
    size = abs(robot.gripper_m) + abs(robot.orientation[0]) + length(robot.orientation[1:])
    for vector in (robot.position_m, robot.velocity_m_s, robot.angular_rad_s, robot.force_n, robot.torque_nm):
        size += length(vector)
    for angle_rad in robot.joints_rad:
        size += abs(angle_rad)
    return size + length(robot.deflection_m) < _LARGEST
