"""Position control through the nominal model: τ = M J⁺(u − J̇ q̇) + h − Jᵀ F, u = ẍd + Kv ė + Kp e + v."""

import mujoco
import numpy as np

from console.core.compiled import Doubles, Record, doubles, kernel, shared
from console.core.tick import TICK_S
from console.core.vec import ZERO, Quat, Vec, add, add_scaled, clamp, dot, integrated, length, mul, rotation_rad, sub
from console.protocol.packets import Joints
from console.robot.arm import Arm
from console.robot.base import RobotCommand
from console.robot.compensator import Compensator
from console.robot.drives import Drives
from console.robot.reach import Reach
from console.robot.reach_survey import ReachSurvey
from console.scene import mujoco_c as mj
from console.scene.solids import TOOL

_TURN_INTEGRAL_RAD_S = 4.0
_POSTURE_KP = 100.0  # Spare joints return towards the start pose...
_POSTURE_KV = 20.0  # ...critically damped.
_SINGULAR_DAMPING = 1e-4
_LARGEST_M_S2 = 40.0
_MOST_SENSITIVITY = 4.0  # Large weights make it learn faster, and any faster than this shakes a heavily loaded arm.
_FORGET_S = 0.2  # A compensator that is switched off fades, so that the arm does not drop.


@shared
def _feedback(target: RobotCommand, error: Vec, error_rate: Vec) -> Vec:
    return add_scaled(mul(error, target.kp), error_rate, target.kv)


class InverseDynamics(Record):
    """Each tick calls `locate`, then `drive`. An arm with six joints or more also holds an orientation."""

    position_m: Vec
    orientation: Quat
    velocity_m_s: Vec
    angular_rad_s: Vec
    survey: ReachSurvey
    network_m_s2: Vec
    compensator: Compensator
    saturated: bool
    angular_integral: Vec
    simulation: mj.Simulation
    size: int
    site: int
    body: int
    home_rad: Joints
    armature: Doubles
    damping: Doubles
    limits_nm: Doubles
    range_rad: Doubles
    tool_m: Doubles
    tool_quat: Doubles
    qacc: Doubles
    jacobian: Doubles  # 6 x joints, and its lower half.
    angular_jacobian: Doubles
    rate: Doubles  # The same for its time derivative.
    angular_rate: Doubles
    matrix: Doubles
    wanted: Doubles
    torque_nm: Doubles

    def __init__(self, arm: Arm, seed: int) -> None:
        self._nominal = nominal = mujoco.MjData(arm.model)
        model = arm.model
        self.simulation = mj.Simulation(nominal)
        self.size = arm.task_size
        self.site = model.site(TOOL).id
        self.body = model.body(TOOL).id
        self.compensator = Compensator(seed)
        self.home_rad[: arm.joints] = arm.home_rad.tolist()
        self.range_rad = doubles(np.where(model.jnt_limited[:, None], model.jnt_range, [-np.inf, np.inf]))
        self.armature = doubles(model.dof_armature)
        self.damping = doubles(model.dof_damping)
        self.limits_nm = doubles(model.jnt_actfrcrange)
        self.qacc = doubles(nominal.qacc)
        self.tool_m = doubles(nominal.site_xpos[self.site])
        self.tool_quat = doubles(nominal.xquat[self.body])
        jacobian, rate = np.zeros((2, 6, arm.joints))
        self.jacobian, self.angular_jacobian = doubles(jacobian), doubles(jacobian[3:])
        self.rate, self.angular_rate = doubles(rate), doubles(rate[3:])
        self.matrix, self.wanted, self.torque_nm = (doubles(np.zeros(n)) for n in (36, 6, arm.joints))

    @kernel
    def locate(self, drives: Drives) -> None:
        """Find the pose and twist of the tool's seat from the encoders."""
        sim = self.simulation
        model = sim.model_address
        data = sim.data_address
        for j in range(sim.joints):
            sim.qpos[j] = drives.joints_rad[j]
            sim.qvel[j] = drives.joints_rad_s[j]
        mj.mj_kinematics(model, data)
        mj.mj_comPos(model, data)
        mj.mj_comVel(model, data)
        mj.mj_jacSite(model, data, self.jacobian, self.angular_jacobian, self.site)
        mj.mj_jacDot(model, data, self.rate, self.angular_rate, self.tool_m, self.body)
        self.position_m = (self.tool_m[0], self.tool_m[1], self.tool_m[2])
        self.orientation = (self.tool_quat[0], self.tool_quat[1], self.tool_quat[2], self.tool_quat[3])
        self.velocity_m_s = self._velocity(self.jacobian)
        self.angular_rad_s = self._velocity(self.angular_jacobian)

    @kernel
    def drive(self, target: RobotCommand, drives: Drives, reach: Reach) -> None:
        """Sets the torques, and surveys the edges of reach."""
        linear_m_s2 = self._linear_m_s2(target, drives.braked)
        angular_rad_s2 = self._angular_rad_s2(target) if self.size == 6 else ZERO
        for i in range(3):
            self.wanted[i] = linear_m_s2[i]
            self.wanted[3 + i] = angular_rad_s2[i]
        self._joint_accelerations()
        sim = self.simulation
        self.survey.update(reach, sim, self.range_rad, self.jacobian, self.matrix, self.size, self.wanted)
        mj.mj_rne(sim.model_address, sim.data_address, 1, self.torque_nm)
        self.saturated = False
        for j in range(sim.joints):
            # MuJoCo's Newton-Euler pass leaves out the rotors and the damping.
            torque_nm = self.torque_nm[j] + self.armature[j] * self.qacc[j] + self.damping[j] * sim.qvel[j]
            for i in range(3):
                torque_nm -= self.jacobian[i * sim.joints + j] * target.force_n[i]
            drives.torque_nm[j] = clamp(torque_nm, self.limits_nm[2 * j], self.limits_nm[2 * j + 1])
            at_stop = not self.range_rad[2 * j] < sim.qpos[j] < self.range_rad[2 * j + 1]
            self.saturated |= at_stop or drives.torque_nm[j] != torque_nm

    @kernel
    def _linear_m_s2(self, target: RobotCommand, braked: bool) -> Vec:
        # The target is for the next tick, and the arm is compared with this one's.
        reference_m = add_scaled(target.position_m, target.velocity_m_s, -TICK_S)
        reference_m_s = add_scaled(target.velocity_m_s, target.acceleration_m_s2, -TICK_S)
        signal = _feedback(target, sub(reference_m, self.position_m), sub(reference_m_s, self.velocity_m_s))
        if target.compensated:
            # Learning against a torque or joint limit would wind up.
            wound = length(self.network_m_s2) > _LARGEST_M_S2 and dot(self.network_m_s2, signal) > 0
            taught = ZERO if self.saturated or wound or braked else signal
            taught = mul(taught, min(_MOST_SENSITIVITY / self.compensator.sensitivity, 1.0))
            self.network_m_s2 = self.compensator.step(reference_m, reference_m_s, target.force_n, taught)
        else:
            self.network_m_s2 = mul(self.network_m_s2, 1 - TICK_S / _FORGET_S)
        return add(add(target.acceleration_m_s2, signal), self.network_m_s2)

    @kernel
    def _row_times(self, matrix: Doubles, row: int, values: Doubles) -> float:
        total = 0.0
        joints = self.simulation.joints
        for j in range(joints):
            total += matrix[row * joints + j] * values[j]
        return total

    @kernel
    def _velocity(self, jacobian: Doubles) -> Vec:
        qvel = self.simulation.qvel
        return (
            self._row_times(jacobian, 0, qvel),
            self._row_times(jacobian, 1, qvel),
            self._row_times(jacobian, 2, qvel),
        )

    @kernel
    def _angular_rad_s2(self, target: RobotCommand) -> Vec:
        reference = integrated(target.orientation, mul(target.angular_rad_s, -TICK_S))
        error_rad = rotation_rad(self.orientation, reference)
        signal = _feedback(target, error_rad, sub(target.angular_rad_s, self.angular_rad_s))
        if not self.saturated:
            self.angular_integral = add_scaled(self.angular_integral, signal, _TURN_INTEGRAL_RAD_S * TICK_S)
        return add(signal, self.angular_integral)

    @kernel
    def _joint_accelerations(self) -> None:
        """Damped least squares, nearest to a pull towards the start pose."""
        sim = self.simulation
        size = self.size
        jacobian = self.jacobian
        joints = sim.joints
        for j in range(joints):
            pull = _POSTURE_KP * (self.home_rad[j] - sim.qpos[j]) if joints > size else 0.0
            self.qacc[j] = pull - _POSTURE_KV * sim.qvel[j]
        for i in range(size):
            self.wanted[i] -= self._row_times(self.rate, i, sim.qvel) + self._row_times(jacobian, i, self.qacc)
            for k in range(size):
                product = _SINGULAR_DAMPING if i == k else 0.0
                for j in range(joints):
                    product += jacobian[i * joints + j] * jacobian[k * joints + j]
                self.matrix[i * size + k] = product
        mj.mju_cholFactor(self.matrix, size, 0.0)
        mj.mju_cholSolve(self.wanted, self.matrix, self.wanted, size)
        for i in range(size):
            for j in range(joints):
                self.qacc[j] += jacobian[i * joints + j] * self.wanted[i]
