"""The true robot: the arm with all that its nominal model lacks, and a noisy force sensor."""

import mujoco
import numpy as np

from console.compiled import Doubles, Record, doubles, kernel, ready
from console.settings.model import RobotSettings
from console.telemetry import Telemetry
from console.vec import add
from console.world.arm import TOOL, Arm
from console.world.mujoco_c import Simulation, mj_step1, mj_step2
from console.world.tasks import Task
from console.world.wiring import Wiring

_NOISE_TICKS = 1000


def true_model(arm: Arm, settings: RobotSettings) -> mujoco.MjModel:
    def unmodelled(key: str) -> float:
        value = getattr(settings, key)
        return arm.custom(key) if value is None else value

    spec = arm.spec.copy()
    # Never quite massless, because contact forces act at this body's centre of mass.
    spec.body(TOOL).mass = max(unmodelled("tool_kg"), 1e-9)
    spec.body(TOOL).inertia = [1e-12] * 3
    sensors = mujoco.mjtSensor
    for kind in (sensors.mjSENS_FRAMEPOS, sensors.mjSENS_FRAMELINVEL, sensors.mjSENS_FRAMEQUAT):
        spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=TOOL)
    model = spec.compile()
    model.dof_frictionloss += unmodelled("friction_nm")
    model.dof_damping += unmodelled("viscous_nms")
    return model


class Plant(Record):
    simulation: Simulation
    task: Task
    started: bool
    sensors: Doubles
    torque_nm: Doubles
    applied_n: Doubles
    noise_n: Doubles
    noise_used: int

    def __init__(self, arm: Arm, settings: RobotSettings, task: Task, seed: int) -> None:
        self._data = data = mujoco.MjData(true_model(arm, settings))
        data.qpos[:] = arm.home_rad
        self.simulation, self.task = Simulation(data), task
        self.sensors, self.torque_nm = doubles(data.sensordata), doubles(data.ctrl)
        self.applied_n = doubles(data.xfrc_applied[data.model.body(TOOL).id])
        self._random, self._sigma_n = np.random.default_rng([seed, 1]), settings.sensor_noise_n
        self._noise_n = np.zeros(3 * _NOISE_TICKS)
        self.noise_n, self.noise_used = doubles(self._noise_n), _NOISE_TICKS
        self._step = ready(self._advance)

    def step(self, t_s: float, wiring: Wiring, row: Telemetry) -> None:
        """Apply the last tick's torques, then read the sensors."""
        if self.noise_used == _NOISE_TICKS:
            self._noise_n[:], self.noise_used = self._random.normal(0.0, self._sigma_n, 3 * _NOISE_TICKS), 0
        self._step(t_s, wiring, row)

    @kernel
    def _advance(self, t_s: float, wiring: Wiring, row: Telemetry) -> None:
        sim, values = self.simulation, self.sensors
        if self.started:
            for j in range(sim.joints):
                self.torque_nm[j] = wiring.torque_nm[j]
            mj_step2(sim.model_address, sim.data_address)
        self.started = True
        mj_step1(sim.model_address, sim.data_address)
        position_m = (values[0], values[1], values[2])
        contact_n = self.task.force_n(t_s, position_m, (values[3], values[4], values[5]))
        self.applied_n[0], self.applied_n[1], self.applied_n[2] = contact_n
        noise_n, i = self.noise_n, 3 * self.noise_used
        self.noise_used += 1
        wiring.sensed_n = add(contact_n, (noise_n[i], noise_n[i + 1], noise_n[i + 2]))
        for j in range(sim.joints):
            wiring.joints_rad[j] = row.joint_rad[j] = sim.qpos[j]
            wiring.joints_rad_s[j] = sim.qvel[j]
        row.t_s, row.slave_m, row.slave_q = t_s, position_m, (values[6], values[7], values[8], values[9])
        row.contact_n, row.sensed_n = contact_n, wiring.sensed_n
