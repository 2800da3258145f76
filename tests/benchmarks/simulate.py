"""Virtual time, against the adaptive controller and plant alone in plain numpy."""

import tempfile
import time
from itertools import count
from pathlib import Path

import mujoco
import numpy as np

from console.engine.rig import Rig
from console.engine.simulate import simulate
from console.robot.arm import load_arm
from console.robot.plant import true_model
from console.robot.registry import RobotSettings
from console.scene.solids import TOOL
from console.schemes.registry import SCHEMES
from tests.support import report, scenario, simulated


def _numpy_baseline(ticks):
    """No link, sites, twin, estimator, safety or recording."""
    arm = load_arm(RobotSettings())
    true = true_model(arm, RobotSettings())
    plant, nominal, site = mujoco.MjData(true), mujoco.MjData(arm.model), arm.model.site(TOOL).id
    plant.qpos = arm.home_rad
    hidden, output = np.random.default_rng(0).uniform(-0.2, 0.2, (10, 9)), np.zeros((3, 10))
    hidden_step, output_step, jacobian = np.zeros_like(hidden), np.zeros_like(output), np.zeros((3, 3))
    for tick in range(ticks):
        wanted = np.array(arm.home_m) + 0.05 * np.sin(tick / 1000)
        nominal.qpos, nominal.qvel = plant.qpos, plant.qvel
        mujoco.mj_fwdPosition(arm.model, nominal)
        mujoco.mj_jacSite(arm.model, nominal, jacobian, None, site)
        velocity = jacobian @ plant.qvel
        signal = 1600 * (wanted - nominal.site_xpos[site]) - 120 * velocity
        inputs = np.concatenate([wanted, velocity, np.zeros(3)])
        activity = 2 / (1 + np.exp(-hidden @ inputs)) - 1
        nominal.qacc = np.linalg.solve(jacobian, signal + output @ activity)
        hidden_step = 0.001 * np.outer(output.T @ signal * (1 - activity**2) / 2, inputs) + 0.9 * hidden_step
        output_step = 0.001 * np.outer(signal, activity) + 0.9 * output_step
        hidden, output = np.clip(hidden + hidden_step, -20, 20), np.clip(output + output_step, -20, 20)
        mujoco.mj_inverse(arm.model, nominal)
        plant.ctrl = nominal.qfrc_inverse
        mujoco.mj_step(true, plant)


def _our_slave(ticks):
    slave = Rig(scenario()).engine.slave
    for tick in range(ticks):
        slave.drive(tick / 1000)


def _median_s(work, runs=3):
    times_s = []
    for _ in range(runs):
        began_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - began_s)
    return float(np.median(times_s))


def main():
    with tempfile.TemporaryDirectory() as folder:
        paths = (Path(folder, f"{i}.mcap") for i in count())

        base = 20 / _median_s(lambda: _numpy_baseline(20_000))
        rows = [["plain numpy controller and plant alone", base, 1]]
        ours = 20 / _median_s(lambda: _our_slave(20_000))
        rows.append(["our controller and plant alone, with estimator and limits", ours, ours / base])
        bare = 20 / _median_s(lambda: simulated())
        rows.append(["default scenario, as rows in memory", bare, bare / base])
        cases = {"default scenario": [], "4g preset": ["link.preset=4g"], "seven joints": ["robot.model=arm7"]}
        for name, overrides in (cases | {s: [f"control.scheme={s}"] for s in list(SCHEMES)[1:]}).items():
            speed = 20 / _median_s(lambda overrides=overrides: simulate(scenario(*overrides), next(paths)))
            rows.append([name, speed, speed / base])
        report("simulate from Python, 20 s, recording included", ["Case", "Times real time", "Over numpy"], rows)
