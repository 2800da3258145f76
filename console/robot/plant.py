"""The true robot: the arm with all that its nominal model lacks, its tool mount, the task's solids, and its sensors."""

from typing import Any

import mujoco
import numpy as np

from console.core.compiled import Doubles, Record, doubles, kernel, ready
from console.core.vec import add, length, put, take
from console.protocol.signals import RUNNING
from console.protocol.telemetry import TaskState, Telemetry
from console.robot.arm import Arm
from console.robot.encoders import Encoders
from console.robot.mount import BreakawayMount
from console.robot.overload import OverloadWatch
from console.robot.settings import RobotSettings
from console.robot.state import Wiring
from console.scene.mujoco_c import Simulation, mj_step1, mj_step2
from console.scene.solids import TOOL, Solids, add_solids, set_stiffness
from console.scene.state import SceneState

_NOISE_TICKS = 1000
_MOST_MOUNT_STEPS = 8
# A brake is a damper that closes over 0.15 s. MuJoCo's dry friction would creep.
_FIRST_BRAKE_NMS = 0.1
_BRAKE_GROWTH = 1.125
_BRAKE_NMS = 1e7


def true_model(arm: Arm, settings: RobotSettings, solids: Solids | None = None) -> mujoco.MjModel:
    def unmodelled(key: str) -> float:
        value = getattr(settings, key)
        return arm.custom(key) if value is None else value

    spec = arm.spec.copy()
    solids = solids or Solids()
    spec.body(TOOL).mass = max(unmodelled("tool_kg"), 1e-9)  # MuJoCo gives a massless body no contacts' weight.
    spec.body(TOOL).inertia = [1e-12] * 3
    sensors = mujoco.mjtSensor
    for kind in (sensors.mjSENS_FRAMEPOS, sensors.mjSENS_FRAMELINVEL, sensors.mjSENS_FRAMEQUAT):
        spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=TOOL)
    add_solids(spec, solids)
    model = spec.compile()
    set_stiffness(model, solids.stiffness_n_m)
    model.dof_frictionloss[: arm.joints] += unmodelled("friction_nm")
    model.dof_damping[: arm.joints] += unmodelled("viscous_nms")
    return model


class Plant(Record):
    simulation: Simulation
    scene: SceneState
    mount: BreakawayMount
    encoders: Encoders
    overload: OverloadWatch
    started: bool
    brake_nms: float
    last_s: float
    sensors: Doubles
    torque_nm: Doubles
    damping_nms: Doubles
    noise_n: Doubles
    encoder_draws: Doubles
    noise_used: int

    __slots__ = ("wiring",)

    def __init__(
        self, arm: Arm, settings: RobotSettings, solids: Solids, referee: Any, opening: TaskState, seed: int
    ) -> None:
        self._data = data = mujoco.MjData(true_model(arm, settings, solids))
        data.qpos[: arm.joints] = arm.home_rad
        self.simulation = Simulation(data)
        self.scene = SceneState(data, solids)
        self.simulation.joints = arm.joints
        self.scene.tool_m = arm.home_m
        self.scene.tool_quat = arm.home_quat
        self.mount.stroke_m = settings.breakaway_mm / 1000
        self.encoders = Encoders(settings)
        self.sensors = doubles(data.sensordata)
        self.torque_nm = doubles(data.ctrl)
        self.damping_nms = doubles(data.model.dof_damping)
        self._random = np.random.default_rng([seed, 1])
        self._sigma_n = settings.sensor_noise_n
        self._encoder_random = np.random.default_rng([seed, 3])
        self._noise_n = np.zeros(3 * _NOISE_TICKS)
        self._encoder_draws = np.zeros(arm.joints * _NOISE_TICKS)
        self.noise_n = doubles(self._noise_n)
        self.noise_used = _NOISE_TICKS
        self.encoder_draws = doubles(self._encoder_draws)
        self._step = ready(self._advance)
        self._scene = self.scene
        self._referee = referee and ready(referee.step)
        self.wiring = Wiring(task_state=opening, turn=self.scene.turn, limit_n=settings.max_force_n)
        self._task_state = self.wiring.task_state
        if self._referee:  # It sets the solids up before they can touch anything.
            self._referee(0.0, self._scene, self._task_state)

    def step(self, t_s: float, row: Telemetry) -> bool:
        """Apply the last tick's torques, then read the sensors. Returns whether `overload` has news."""
        if self.noise_used == _NOISE_TICKS:
            self._draw_noise()
        news = self._step(t_s, self.wiring, row)
        if self._referee:
            self._referee(t_s, self._scene, self._task_state)
        return news

    def _draw_noise(self) -> None:
        self._noise_n[:] = self._random.normal(0.0, self._sigma_n, 3 * _NOISE_TICKS)
        if self.encoders.noise_rad:
            self._encoder_random.standard_normal(out=self._encoder_draws)
        self.noise_used = 0

    @kernel
    def _advance(self, t_s: float, wiring: Wiring, row: Telemetry) -> bool:
        sim = self.simulation
        values = self.sensors
        scene = self.scene
        if self.started:
            self._drive(wiring)
            mj_step2(sim.model_address, sim.data_address)
        self.started = True
        mj_step1(sim.model_address, sim.data_address)
        scene.tool_quat = (values[6], values[7], values[8], values[9])
        scene.clicked = wiring.grip and not scene.grip
        scene.grip = wiring.grip
        scene.turn = wiring.turn
        scene.feel(sim)
        self._settle_mount(wiring.limit_n)
        scene.tool_m = add(take(values, 0), self.mount.deflection_m)
        scene.tool_m_s = take(values, 3)
        wiring.deflection_m = self.mount.deflection_m
        wiring.sensed_n = add(scene.contact_n, take(self.noise_n, 3 * self.noise_used))
        self.encoders.read(sim, self.encoder_draws, sim.joints * self.noise_used, wiring)
        self.noise_used += 1
        for j in range(sim.joints):
            row.joint_rad[j] = sim.qpos[j]
        row.t_s = t_s
        row.slave_m = scene.tool_m
        row.slave_q = scene.tool_quat
        row.contact_n = scene.contact_n
        row.sensed_n = wiring.sensed_n
        row.deflection_m = self.mount.deflection_m
        self._keep_time(t_s, wiring, row)
        return self.overload.step(length(scene.contact_n), length(self.mount.deflection_m), wiring.limit_n)

    @kernel
    def _drive(self, wiring: Wiring) -> None:
        brake_nms = min(_BRAKE_GROWTH * self.brake_nms + _FIRST_BRAKE_NMS, _BRAKE_NMS) if wiring.braked else 0.0
        for j in range(self.simulation.joints):
            self.torque_nm[j] = wiring.torque_nm[j]
            self.damping_nms[j] += brake_nms - self.brake_nms
        self.brake_nms = brake_nms

    @kernel
    def _settle_mount(self, limit_n: float) -> None:
        """Each move of the tool in its mount needs the contacts found anew."""
        sim = self.simulation
        scene = self.scene
        mount = self.mount
        for _ in range(_MOST_MOUNT_STEPS * scene.solid):
            from_m = mount.deflection_m
            if not mount.give_way(scene.contact_n, limit_n, scene.stiffness_n_m):
                return
            scene.deflect(sim, from_m, mount.deflection_m)
            mj_step1(sim.model_address, sim.data_address)
            scene.feel(sim)

    @kernel
    def _keep_time(self, t_s: float, wiring: Wiring, row: Telemetry) -> None:
        """The row gets the referee's word on the tick before."""
        scene = self.scene
        task_state = wiring.task_state
        elapsed_s = t_s - self.last_s
        row.task = task_state
        row.off_target_m = scene.off_m
        self.last_s = t_s
        task_state.time_s += elapsed_s * (task_state.phase == RUNNING and not wiring.paused)
        scene.verdict_s -= abs(elapsed_s)
        task_state.verdict *= scene.verdict_s > 0
        for i in range(scene.blocks):
            put(task_state.block_m, 3 * i, scene.block_m(i))
