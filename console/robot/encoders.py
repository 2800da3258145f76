"""The joints' encoders, and the speeds that the drives work out from them."""

from math import radians

from console.core.compiled import Doubles, Record, kernel
from console.core.tick import TICK_S
from console.robot.drives import Drives
from console.robot.settings import ArmSettings
from console.scene.mujoco_c import Simulation

_SPEED_SMOOTHING = 0.35  # Per tick.


class Encoders(Record):
    step_rad: float
    noise_rad: float
    started: bool

    def __init__(self, settings: ArmSettings) -> None:
        self.step_rad = radians(settings.encoder_step_deg)
        self.noise_rad = radians(settings.encoder_noise_deg)

    @kernel
    def read(self, sim: Simulation, draws: Doubles, first_draw: int, drives: Drives) -> None:
        """`draws` has a standard normal number for each joint. Flawless encoders give the true speed too."""
        for j in range(sim.joints):
            angle_rad = sim.qpos[j] + self.noise_rad * draws[first_draw + j]
            if self.step_rad:
                angle_rad = round(angle_rad / self.step_rad) * self.step_rad
            if not (self.step_rad or self.noise_rad):
                drives.joints_rad_s[j] = sim.qvel[j]
            elif self.started:
                difference_rad_s = (angle_rad - drives.joints_rad[j]) / TICK_S
                drives.joints_rad_s[j] += (difference_rad_s - drives.joints_rad_s[j]) * _SPEED_SMOOTHING
            drives.joints_rad[j] = angle_rad
        self.started = True
