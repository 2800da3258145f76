"""Completion time against delay for the simulated operator, with and without the ghost."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import linregress

from console.engine.rig import Rig
from console.engine.simulate import blocks
from console.protocol.signals import vector
from console.trials import movement
from console.trials.scores import score_rows
from tests.support import report, scenario

PICTURE = Path(__file__).parents[2] / "docs/ferrell.png"
ROUND_TRIPS_S, SEEDS = (0, 0.5, 1, 2, 3), range(1, 6)
TASKS = {"ring-on-wire": (), "peg-transfer": ("task.pegs.blocks=1",)}
DISPLAYS = {"none": ("no ghost", "#d55e00", "o"), "twin": ("ghost", "#0072b2", "s")}


def _run(task, display, round_trip_s, seed):
    overrides = f"prediction.display={display}", f"link.round_trip_ms={1000 * round_trip_s}", f"seed={seed}"
    rig = Rig(scenario(*overrides, *TASKS[task], name=task))
    rows = np.concatenate(list(blocks(rig)))
    return rows, score_rows(rows, rig.header("virtual time"))


def main():
    figure, table = Figure(figsize=(11, 3.6), layout="constrained"), []
    *plots, speed = figure.subplots(1, 3)
    for plot, task in zip(plots, TASKS, strict=True):
        for display, (name, colour, marker) in DISPLAYS.items():
            runs = [[_run(task, display, trip_s, seed)[1] for seed in SEEDS] for trip_s in ROUND_TRIPS_S]
            times_s, waits, finished = (
                np.array([[s[key] for s in row] for row in runs]) for key in ("time_s", "waits", "finished")
            )
            trips_s = np.repeat(ROUND_TRIPS_S, len(SEEDS))
            fit = linregress(trips_s, times_s.ravel())
            figures = fit.intercept, fit.slope, fit.rvalue**2, waits[0].mean(), waits[-1].mean()
            table.append([task, name, *figures, f"{finished.sum()} of {finished.size}"])
            plot.plot(trips_s, times_s.ravel(), marker, color=colour, alpha=0.5, markersize=4, label=name)
            plot.axline((0, fit.intercept), slope=fit.slope, color=colour, linewidth=1)
        plot.set(title=task, xlabel="Round trip (s)", ylabel="Completion time (s)", ylim=0)
        plot.legend(frameon=False)
    for display, (name, colour, _) in DISPLAYS.items():
        rows = _run("ring-on-wire", display, 1, 1)[0]
        t_s, hand_m = movement.smoothed(rows["t_s"], vector(rows, "hand_*_m"))
        speed.plot(t_s[1:], 1000 * movement.speed_m_s(hand_m), color=colour, label=name)
    speed.set(title="ring-on-wire, 1 s round trip", xlabel="Time (s)", ylabel="Hand speed (mm/s)")
    figure.suptitle("Simulated operator: this says nothing about people")
    figure.savefig(PICTURE, dpi=90)
    headings = ["Task", "Display", "Time at 0 (s)", "Slope (s per s)", "R²", "Waits at 0", "Waits at 3 s", "Finished"]
    report("Simulated operator against delay", headings, table)
