"""The true robot: the arm with all that its nominal model lacks, its tool mount, the task's solids and its sensors."""

import mujoco
import numpy as np

from console.core.compiled import Doubles, Record, doubles, kernel
from console.core.vec import NO_ROTATION, ZERO, add, length, put, take
from console.protocol.packets import OPEN_GRIPPER_M
from console.protocol.signals import RUNNING
from console.protocol.telemetry import RobotSignals, SceneSignals
from console.robot.arm import Arm
from console.robot.base import RobotCommand, RobotSetup, RobotState
from console.robot.drives import Drives
from console.robot.encoders import Encoders
from console.robot.inverse_dynamics import InverseDynamics
from console.robot.mount import BreakawayMount
from console.robot.overload import OverloadWatch
from console.robot.settings import ArmSettings
from console.scene.mujoco_c import Simulation, mj_step1, mj_step2
from console.scene.solids import TOOL, Solids, add_solids, set_stiffness
from console.scene.state import SceneState

_POSITION = 0  # Where each sensor's values start.
_VELOCITY = 3
_QUAT = 6
_SPIN = 10
_NOISE_TICKS = 1000
_MOST_MOUNT_STEPS = 8
# A brake is a damper that closes over 0.15 s. MuJoCo's dry friction would creep.
_FIRST_BRAKE_NMS = 0.1
_BRAKE_GROWTH = 1.125
_BRAKE_NMS = 1e7


def true_model(arm: Arm, settings: ArmSettings, solids: Solids | None = None) -> mujoco.MjModel:
    def unmodelled(key: str) -> float:
        value = getattr(settings, key)
        return arm.custom(key) if value is None else value

    spec = arm.spec.copy()
    solids = solids or Solids()
    spec.body(TOOL).mass = max(unmodelled("tool_kg"), 1e-9)  # MuJoCo gives a massless body no contacts' weight.
    spec.body(TOOL).inertia = [1e-12] * 3
    sensors = mujoco.mjtSensor
    for kind in (
        sensors.mjSENS_FRAMEPOS,
        sensors.mjSENS_FRAMELINVEL,
        sensors.mjSENS_FRAMEQUAT,
        sensors.mjSENS_FRAMEANGVEL,
    ):
        spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=TOOL)
    add_solids(spec, solids)
    model = spec.compile()
    set_stiffness(model, solids.stiffness_n_m)
    model.dof_frictionloss[: arm.joints] += unmodelled("friction_nm")
    model.dof_damping[: arm.joints] += unmodelled("viscous_nms")
    return model


class Plant(Record):
    state: RobotState
    target: RobotCommand  # The newest.
    truth: RobotSignals
    scene_truth: SceneSignals
    simulation: Simulation
    scene: SceneState
    controller: InverseDynamics
    drives: Drives
    mount: BreakawayMount
    encoders: Encoders
    overload: OverloadWatch
    overload_news: bool
    started: bool
    brake_nms: float
    last_s: float
    sensors: Doubles
    torque_nm: Doubles
    damping_nms: Doubles
    noise_n: Doubles
    encoder_draws: Doubles
    noise_used: int

    def __init__(self, setup: RobotSetup) -> None:
        arm = setup.arm
        settings = setup.arm_settings
        self._report = setup.report
        self._data = data = mujoco.MjData(true_model(arm, settings, setup.scene.solids))
        data.qpos[: arm.joints] = arm.home_rad
        self.simulation = Simulation(data)
        self.simulation.joints = arm.joints
        self.scene = SceneState(data, setup.scene.solids)
        self.scene.tool_m = arm.home_m
        self.scene.tool_quat = arm.home_quat
        self.controller = self._controller = InverseDynamics(arm, setup.seed)  # The copy alone would lose its model.
        self.mount.stroke_m = settings.breakaway_mm / 1000
        self.encoders = Encoders(settings)
        self.sensors = doubles(data.sensordata)
        self.torque_nm = doubles(data.ctrl)
        self.damping_nms = doubles(data.model.dof_damping)
        self.state.task_state = setup.scene.initial_state
        self.target = RobotCommand(rotation=NO_ROTATION, force_limit_n=settings.max_force_n, gripper_m=OPEN_GRIPPER_M)

        self._random = np.random.default_rng([setup.seed, 1])
        self._encoder_random = np.random.default_rng([setup.seed, 3])
        self._sigma_n = settings.sensor_noise_n
        self._noise_n = np.zeros(3 * _NOISE_TICKS)
        self._encoder_draws = np.zeros(arm.joints * _NOISE_TICKS)
        self.noise_n = doubles(self._noise_n)
        self.encoder_draws = doubles(self._encoder_draws)
        self._draw_noise()

    def attend(self) -> None:
        """Does what `advance` cannot."""
        if self.noise_used == _NOISE_TICKS:
            self._draw_noise()
        if self.overload_news:
            self._report("overload", self.overload.describe())

    def _draw_noise(self) -> None:
        self._noise_n[:] = self._random.normal(0.0, self._sigma_n, 3 * _NOISE_TICKS)
        if self.encoders.noise_rad:
            self._encoder_random.standard_normal(out=self._encoder_draws)
        self.noise_used = 0

    @kernel
    def advance(self, t_s: float) -> bool:
        """Applies the last tick's torques, then reads the sensors. Returns whether `attend` is needed."""
        sim = self.simulation
        values = self.sensors
        scene = self.scene
        target = self.target
        if self.started:
            self._apply_torques()
            mj_step2(sim.model_address, sim.data_address)
        self.started = True
        mj_step1(sim.model_address, sim.data_address)
        scene.tool_quat = (values[_QUAT], values[_QUAT + 1], values[_QUAT + 2], values[_QUAT + 3])
        scene.clicked = target.grip and not scene.grip
        scene.grip = target.grip
        scene.commanded_rotation = target.rotation
        scene.measure_contact(sim)
        self._settle_mount(target.force_limit_n)
        scene.tool_m = add(take(values, _POSITION), self.mount.deflection_m)
        scene.tool_m_s = take(values, _VELOCITY)
        self._sense()
        self._record_truth()
        self._keep_time(t_s)
        deflection_m = length(self.mount.deflection_m)
        self.overload_news = self.overload.step(length(scene.contact_n), deflection_m, target.force_limit_n)
        return self.overload_news or self.noise_used == _NOISE_TICKS

    @kernel
    def follow(self, target: RobotCommand) -> None:
        self.target = target
        self.drives.braked = False
        self._control()

    @kernel
    def brake(self) -> None:
        """The motors only hold the arm up, wherever the brakes bring it to rest."""
        target = self.target
        target.position_m = self.controller.position_m
        target.orientation = self.controller.orientation
        target.velocity_m_s = target.angular_rad_s = target.acceleration_m_s2 = target.force_n = ZERO
        self.drives.braked = True
        self._control()

    @kernel
    def _control(self) -> None:
        self.controller.drive(self.target, self.drives, self.state.reach)
        self.truth.network_m_s2 = self.controller.network_m_s2

    @kernel
    def _sense(self) -> None:
        sim = self.simulation
        state = self.state
        controller = self.controller
        self.encoders.read(sim, self.encoder_draws, sim.joints * self.noise_used, self.drives)
        controller.locate(self.drives)
        state.position_m = add(controller.position_m, self.mount.deflection_m)
        state.orientation = controller.orientation
        state.velocity_m_s = controller.velocity_m_s
        state.angular_rad_s = controller.angular_rad_s
        state.force_n = add(self.scene.contact_n, take(self.noise_n, 3 * self.noise_used))
        state.gripper_m = self.target.gripper_m  # It has no jaws to simulate.
        state.deflection_m = self.mount.deflection_m
        for j in range(sim.joints):
            state.joints_rad[j] = self.drives.joints_rad[j]
        self.noise_used += 1

    @kernel
    def _record_truth(self) -> None:
        truth = self.truth
        scene = self.scene
        for j in range(self.simulation.joints):
            truth.joint_rad[j] = self.simulation.qpos[j]
        truth.slave_m = scene.tool_m
        truth.slave_q = scene.tool_quat
        truth.slave_m_s = scene.tool_m_s
        truth.slave_rad_s = take(self.sensors, _SPIN)
        truth.slave_gripper_m = self.state.gripper_m
        truth.contact_n = scene.contact_n
        truth.sensed_n = self.state.force_n
        truth.deflection_m = self.mount.deflection_m

    @kernel
    def _apply_torques(self) -> None:
        drives = self.drives
        brake_nms = min(_BRAKE_GROWTH * self.brake_nms + _FIRST_BRAKE_NMS, _BRAKE_NMS) if drives.braked else 0.0
        for j in range(self.simulation.joints):
            self.torque_nm[j] = drives.torque_nm[j]
            self.damping_nms[j] += brake_nms - self.brake_nms
        self.brake_nms = brake_nms

    @kernel
    def _settle_mount(self, limit_n: float) -> None:
        """Each move of the tool in its mount needs the contacts found anew."""
        sim = self.simulation
        scene = self.scene
        mount = self.mount
        for _ in range(_MOST_MOUNT_STEPS * scene.has_solids):
            from_m = mount.deflection_m
            if not mount.give_way(scene.contact_n, limit_n, scene.stiffness_n_m):
                return
            scene.deflect(sim, from_m, mount.deflection_m)
            mj_step1(sim.model_address, sim.data_address)
            scene.measure_contact(sim)

    @kernel
    def _keep_time(self, t_s: float) -> None:
        """The recorded task state lags the physics by one tick."""
        scene = self.scene
        task_state = self.state.task_state
        elapsed_s = t_s - self.last_s
        self.scene_truth.task = task_state
        self.scene_truth.off_target_m = scene.off_target_m
        self.last_s = t_s
        task_state.time_s += elapsed_s * (task_state.phase == RUNNING and not self.target.paused)
        scene.verdict_s -= abs(elapsed_s)
        task_state.verdict *= scene.verdict_s > 0
        for i in range(scene.blocks):
            put(task_state.block_m, 3 * i, scene.block_m(i))
