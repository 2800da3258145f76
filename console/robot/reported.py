"""Stands between the slave site and a robot that is written in plain Python."""

from console.core.numpy_view import numpy_view, record_of
from console.protocol.telemetry import RobotSignals, SceneSignals
from console.robot.base import Robot, RobotCommand, RobotState


class Reported(Robot):
    """Gives it numpy's vectors, and records what it reports as the truth, since nothing else is known."""

    truth: RobotSignals

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self.simulated = robot.simulated
        self._target = RobotCommand()
        self._target_view = numpy_view(self._target)
        self.truth = RobotSignals()
        self.scene_truth = SceneSignals(off_target_m=-1.0)

    def read(self, t_s: float) -> RobotState:
        state = record_of(self._robot.read(t_s))
        if not isinstance(state, RobotState):  # A kernel would read it as one, whatever it is.
            raise TypeError(f"{type(self._robot).__name__}.read must return its RobotState, not {state!r:.60}")
        truth = self.truth
        truth.slave_m = state.position_m
        truth.slave_q = state.orientation
        truth.slave_m_s = state.velocity_m_s
        truth.slave_rad_s = state.angular_rad_s
        truth.slave_gripper_m = state.gripper_m
        truth.joint_rad = state.joints_rad
        truth.contact_n = truth.sensed_n = state.force_n
        truth.sensed_nm = state.torque_nm
        truth.deflection_m = state.deflection_m
        return state

    def write(self, t_s: float, target: RobotCommand) -> None:
        self._target.memory()[:] = target.memory()
        self._robot.write(t_s, self._target_view)

    def stop(self) -> None:
        self._robot.stop()

    def close(self) -> None:
        self._robot.close()
