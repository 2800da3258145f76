"""The robot's side. It knows its encoders, its force sensor, the scene as modelled, and the commands."""

from collections.abc import Callable
from math import hypot, inf, radians, sqrt
from typing import Any

import mujoco

from console.control.contact_estimator import ContactEstimator
from console.control.governor import ReferenceGovernor
from console.control.guard import Guard
from console.control.inverse_dynamics import InverseDynamics
from console.control.supervisor import Executor
from console.core.compiled import Record, kernel, ready
from console.core.tick import TICK_S
from console.core.vec import ZERO, Quat, Vec, add, compose, distance, length
from console.protocol.telemetry import Telemetry
from console.robot.arm import Arm
from console.robot.state import Wiring
from console.scene.task_model import TaskModel
from console.schemes.base import SlaveState
from console.schemes.registry import SCHEMES
from console.settings.model import Scenario
from console.sites.command_playout import CommandPlayout
from predictors import Context, Predictor

_AT_REST_M_S = 0.005
_STUCK_M = 0.025
_GAP_S, _RECOVERY_S = 0.03, 0.25  # After a gap in the commands this long, the tool takes this long to be on track.


def _position_noise_m(scenario: Scenario, arm: Arm) -> float:
    """Of the tool's position as the encoders give it. A step's deviation is 1/√12 of it."""
    robot = scenario.robot
    return radians(hypot(robot.encoder_noise_deg, robot.encoder_step_deg / sqrt(12))) * arm.workspace.reach_m


class SlaveSite(Record):
    state: SlaveState
    bridge: CommandPlayout
    touch: ContactEstimator
    governor: ReferenceGovernor
    servo: InverseDynamics
    executor: Executor
    home_m: Vec
    home_quat: Quat
    outage_after_s: float
    recovering_s: float
    waited_s: float  # How long the newest command was in the jitter buffer.

    __slots__ = ("may_forecast", "scheme")

    def __init__(self, scenario: Scenario, arm: Arm, task_model: TaskModel, predictor: Predictor) -> None:
        self._nominal = mujoco.MjData(arm.model)
        self.servo = InverseDynamics(arm, self._nominal, scenario.seed)
        self.touch = ContactEstimator(
            task_model.surfaces, scenario.robot.sensor_noise_n, _position_noise_m(scenario, arm), arm.home_m
        )
        self.governor = ReferenceGovernor(scenario.robot, arm, task_model)
        self.bridge = CommandPlayout()
        self.home_m = arm.home_m
        self.home_quat = arm.home_quat
        self.state.force_limit_n = scenario.robot.max_force_n
        self.state.feedback = task_model.at_rest(arm.home_m, arm.home_rad.tolist())
        self._predictor = predictor
        self._goal_m = None
        self._path = None
        self.may_forecast = True
        self._state, self._inbox, self._outbox = (self.state, self.state.command.memory(), self.state.feedback.memory())
        self.scheme: Any = None
        self._scheme_step: Callable[[SlaveState], None] | None = None
        self._kernels = ready(self._newest), ready(self._listen), ready(self.bridge.fill), ready(self._act)

    def configure(self, scenario: Scenario, predictor: Predictor) -> None:
        control = self._control = scenario.control
        self.servo.compensated = control.compensator
        self.servo.kp = control.kp
        self.servo.kv = control.kv
        self.bridge.reach_m = scenario.prediction.reach_mm / 1000
        self.governor.guard = Guard(scenario.guard, self.home_m)
        if predictor is not self._predictor:
            self._predictor = predictor
            command = self.state.command
            if command.sequence:
                predictor.observe(command.sent_s, command.goal.position_m[:])

    def guide(self, goal_m: Any, path: Any) -> None:
        """What the predictor is told of the task. `goal_m` may be a live view of what the camera sees."""
        self._goal_m = goal_m
        self._path = path

    def step(self, t_s: float, arrivals: list[bytes], wiring: Wiring, row: Telemetry) -> bytes:
        """Sets the torques, and returns the packet to send."""
        newest, listen, fill, act = self._kernels
        for packet in arrivals:
            self._inbox[:] = packet
            if self.may_forecast:
                sent_s, position_m, velocity_m_s = newest()
                context = Context(velocity_m_s, self._goal_m and self._goal_m[:], self._path)
                self._predictor.observe(sent_s, position_m, context)
        missing, playing_s, restarted = listen(t_s, bool(arrivals))
        if missing:
            fill(tuple(self._predictor.predict(playing_s).mean.tolist()), self._state)
        if restarted:
            name, scheme = list(SCHEMES.items())[self._state.command.scheme]
            self.scheme = scheme.Slave and scheme.Slave(SCHEMES.settings_of(name, self._control), self._state)
            self._scheme_step = self.scheme and ready(self.scheme.step)
        if self._scheme_step:
            self._scheme_step(self._state)
        act(t_s, wiring, row)
        return self._outbox.tobytes()

    @kernel
    def _newest(self) -> tuple[float, Vec, Vec]:
        command = self.state.command
        return command.sent_s, command.goal.position_m, command.goal.velocity_m_s

    @kernel
    def _listen(self, t_s: float, fresh: bool) -> tuple[bool, float, bool]:
        """Returns whether a forecast is needed, for when, and whether the scheme has restarted."""
        state = self.state
        command = state.command
        feedback = state.feedback
        state.fresh = fresh
        if command.sequence == 0:
            state.goal.hold = True
            return False, 0.0, False
        played_s = self.bridge.playing_s
        missing = self.bridge.play(t_s, state)
        if self.outage_after_s < self.bridge.playing_s - played_s < inf:  # The delay has dropped, so the goal leaps.
            self.governor.ease()
        feedback.outage = t_s - self.bridge.playout.arrived_s > self.outage_after_s
        restarted = command.epoch != feedback.epoch
        feedback.stuck &= not restarted
        state.goal.hold |= feedback.outage or feedback.stuck
        if restarted:
            # Nothing jumps at the very start, unless the first packets were lost.
            if feedback.epoch == 0 and command.sent_s < self.outage_after_s:
                self.governor.eased = 1.0
            else:
                self.governor.ease()
            feedback.epoch = command.epoch
            state.energy_j = 0.0
            for i in range(len(feedback.extra)):
                feedback.extra[i] = 0.0
        return missing and not state.goal.hold, self.bridge.playing_s, restarted

    @kernel
    def _act(self, t_s: float, wiring: Wiring, row: Telemetry) -> None:
        servo = self.servo
        touch = self.touch
        governor = self.governor
        command = self.state.command
        feedback = self.state.feedback
        servo.locate(wiring)
        tool_m = add(servo.position_m, wiring.deflection_m)
        touch.update(tool_m, wiring.sensed_n)
        for i in range(touch.count):
            estimator = touch.estimators[i]
            governor.meet(i, estimator.surface, estimator.height_m, estimator.force_n, estimator.rise_m_s)
            feedback.surfaces[i] = estimator.surface
        governor.sense(touch.reading.smooth_n, tool_m, wiring.deflection_m)
        governor.guard.watch(governor.load_n)
        lag_m = distance(servo.position_m, governor.position_m) - length(wiring.deflection_m)
        if feedback.stuck or lag_m > _STUCK_M:
            # The servo has lost control of the arm, so only the brakes can hold it.
            feedback.stuck = self.state.goal.hold = True
            governor.position_m = servo.position_m
            governor.velocity_m_s = ZERO
        row.reference_m = governor.position_m
        contact_n, normals = governor.touching()
        planned = self.executor.steer(command, governor.position_m, contact_n, normals, self.state.goal)
        governor.step(self.state.goal)
        if self.state.goal.hold:
            servo.target_quat = servo.reference_quat
        else:
            servo.target_quat = compose(command.turn, self.home_quat)
            feedback.grip = self.executor.grip if planned else command.grip
        wiring.paused = command.paused
        wiring.braked = feedback.stuck
        wiring.limit_n = governor.limit_n()
        wiring.grip = feedback.grip
        feedback.task_state = wiring.task_state
        if not self.state.goal.hold:
            wiring.turn = command.turn
        servo.drive(governor, touch.estimated_n, wiring)
        feedback.sequence += 1
        feedback.sent_s = t_s
        feedback.playing_s = self.bridge.playing_s
        feedback.echo_sequence = command.sequence
        feedback.echo_sent_s = command.sent_s
        feedback.echo_held_s = t_s - self.bridge.playout.arrived_s
        feedback.echo_waited_s = self.waited_s
        feedback.position_m = tool_m
        feedback.velocity_m_s = servo.velocity_m_s
        feedback.reference_m = governor.position_m
        feedback.turn = wiring.turn
        for j in range(servo.simulation.joints):
            feedback.joints_rad[j] = wiring.joints_rad[j]
        feedback.force_n = touch.reading.smooth_n
        feedback.estimated_n = touch.estimated_n
        gap_s = t_s - self.bridge.playout.arrived_s
        self.recovering_s = _RECOVERY_S if gap_s > _GAP_S else self.recovering_s - TICK_S
        feedback.settled = governor.eased == 1.0 and self.recovering_s <= 0
        feedback.at_rest = length(governor.velocity_m_s) < _AT_REST_M_S
        feedback.at_edge = governor.reach.reached
        feedback.plan = self.executor.status
        self._report(row)

    @kernel
    def _report(self, row: Telemetry) -> None:
        feedback = self.state.feedback
        row.estimated_n = feedback.estimated_n
        row.network_m_s2 = self.servo.network_m_s2
        row.slave_grip = feedback.grip
        row.slave_energy_j = self.state.energy_j
        row.slave_guard = self.governor.guard.alert
        row.slave_plan = feedback.plan.number
        row.slave_orders_done = feedback.plan.done
        row.stiffness_n_m = row.place_m = ZERO
        for surface in feedback.surfaces:
            if surface.known:
                x, y, z = surface.point_m
                nx, ny, nz = surface.normal
                k = surface.stiffness_n_m
                on_x = nx * nx > 0.5
                on_y = ny * ny > 0.5
                on_z = nz * nz > 0.5
                row.stiffness_n_m = add(row.stiffness_n_m, (k * on_x, k * on_y, k * on_z))
                row.place_m = add(row.place_m, (x * on_x, y * on_y, z * on_z))
