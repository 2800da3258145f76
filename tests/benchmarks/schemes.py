"""The schemes across delay, loss and stiffness. It also redraws docs/schemes.png."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from console.schemes.registry import SCHEMES
from tests import experiments
from tests.support import report, simulated

PICTURE = Path(__file__).parents[2] / "docs/schemes.png"
SEEDS = (1, 2, 3)
CONDITIONS = {
    "0 ms": ["link.round_trip_ms=0"],
    "0 ms, 1000 N/m": ["link.round_trip_ms=0", "task.stiffness_n_m=1000"],
    "400 ms": [],
    "400 ms, 1000 N/m": ["task.stiffness_n_m=1000"],
    "400 ms, 30000 N/m": ["task.stiffness_n_m=30000"],
    "400 ms, rough": experiments.rough_link(400),
    "1 s, rough": experiments.rough_link(1000),
    "3 s, rough": experiments.rough_link(3000),
}


def _cell(scheme, overrides):
    runs = [experiments.hold(scheme, *overrides, f"seed={seed}") for seed in SEEDS]
    if any(run["tripped"] for run in runs):
        return "cut off"
    if not all(run["holds"] for run in runs):
        return "unsteady"
    return f"{max(run['contact_n'][1] for run in runs):.2f} / {max(run['travel_mm'] for run in runs):.0f}"


def _probes(folder):
    grids = {
        "wave": [
            (f"control.wave.impedance_ns_m={b}", f"control.wave.filter_ms={ms}")
            for b, ms in product((10, 15, 20, 25, 30, 38), (5, 30, 100))
        ],
        "tdpa": [(f"control.tdpa.damping_ns_m={b}",) for b in (10, 15, 20, 25, 30, 35)],
    }
    # A tuning so light that it passes on no force would win, so each must also hold 8 N over the rough link.
    rough = experiments.rough_link(1000)
    holding = {s: [o for o in grid if experiments.hold(s, *o, *rough)["holds"]] for s, grid in grids.items()}
    rows = []
    for scheme in SCHEMES:
        found = experiments.probe(scheme)
        best_n = experiments.best_probe(folder, scheme, holding[scheme])[0] if scheme in grids else None
        error_n = "cut off" if found["error_n"] == np.inf else found["error_n"]
        rows.append([scheme, error_n, best_n, found["stiffness_n_m"], experiments.drag_n(folder, scheme)])
    report(
        "probe and drag at 400 ms",
        ["Scheme", "Force error (N)", "Best tuning", "Felt stiffness (N/m)", "Drag (N)"],
        rows,
    )


def _draw():
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    plots = figure.subplots(2, 4, sharex=True, sharey=True).ravel()
    for plot, scheme in zip(plots, SCHEMES, strict=False):
        rows = simulated(f"control.scheme={scheme}", *experiments.rough_link(1000), name="press-and-hold")[::5]
        plot.plot(rows["t_s"], rows["contact_z_n"], color="#0072b2", linewidth=0.9, label="contact force")
        plot.plot(rows["t_s"], rows["device_z_n"], color="#e69f00", linewidth=1.4, label="force on the hand")
        plot.set(title=scheme, ylim=(-1, 23))
        plot.grid(alpha=0.3)
    plots[-1].axis("off")
    plots[-1].legend(*plots[0].get_legend_handles_labels(), loc="center", frameon=False)
    figure.suptitle("A simulated hand presses with 8 N: 1 s round trip, jitter, 20% loss in bursts")
    figure.supxlabel("Time (s)")
    figure.supylabel("Force (N)")
    figure.savefig(PICTURE, dpi=90)


def main():
    rows = [[scheme, *(_cell(scheme, overrides) for overrides in CONDITIONS.values())] for scheme in SCHEMES]
    report("press-and-hold: contact force deviation (N) / hand travel (mm)", ["Scheme", *CONDITIONS], rows)
    with tempfile.TemporaryDirectory() as folder:
        _probes(Path(folder))
    _draw()
