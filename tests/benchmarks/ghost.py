"""The ghost and the felt force, on scenes that are not as modelled and links that are not clean."""

import numpy as np

from tests.off_model import BURSTS, display_errors, force_error_percent
from tests.support import DATA, falcon, report, rms, simulated

TRACE = f"link.trace={DATA}/data/network/5g-driving/urban_n8_v30_01.txt"
SOFT_AND_OFF = ["task.stiffness_n_m=1000", "task.misplace_mm=[10,-10,15]", "task.tilt_deg=10", "task.friction=0.3"]
SURFACES = {
    "as modelled": [],
    "20 mm higher": ["task.offset_mm=20"],
    "10 mm lower": ["task.offset_mm=-10"],
    "50 mm lower": ["task.offset_mm=-50"],
    "tilted 20°": ["task.tilt_deg=20"],
    "moving ±10 mm": ["task.motion_mm=10"],
    "friction 0.4": ["task.friction=0.4"],
    "100 N/m": ["task.stiffness_n_m=100"],
    "300 N/m": ["task.stiffness_n_m=300"],
    "1000 N/m": ["task.stiffness_n_m=1000"],
    "50,000 N/m, 20 mm higher": ["task.stiffness_n_m=50000", "task.offset_mm=20"],
    "encoders of 0.01°, with noise": ["robot.encoder_step_deg=0.01", "robot.encoder_noise_deg=0.002"],
    "mixed": SOFT_AND_OFF,
    "mixed, 20% loss in bursts": [*SOFT_AND_OFF, BURSTS],
    "mixed, 5G trace": [*SOFT_AND_OFF, TRACE],
    "mixed, `geo-satellite`": [*SOFT_AND_OFF, "link.preset=geo-satellite"],
    "mixed, `moon`": [*SOFT_AND_OFF, "link.preset=moon"],
}
OTHERS = {
    "free": ["task.name=free"],
    "free, 20% loss in bursts": ["task.name=free", BURSTS],
    "free, 5G trace": ["task.name=free", TRACE],
    "free, `moon`": ["task.name=free", "link.preset=moon"],
    "surface, 300 N/m, 20% loss in bursts": ["task.stiffness_n_m=300", BURSTS],
    "surface, mixed, `wave`": [*SOFT_AND_OFF, "control.scheme=wave"],
    "surface, mixed, `tdpa`": [*SOFT_AND_OFF, "control.scheme=tdpa"],
    "surface, mixed, `smith-lqg`": [*SOFT_AND_OFF, "control.scheme=smith-lqg"],
    "corner": ["task.name=corner", "task.friction=0.3"],
    "wire, misplaced": ["task.name=ring-on-wire", "task.misplace_mm=[10,-10,15]"],
    "pegs, misplaced": ["task.name=peg-transfer", "task.misplace_mm=[10,-10,-15]"],
    "palpation, misplaced": ["task.name=palpation", "task.misplace_mm=[10,-10,-15]"],
}
HEADINGS = ["Ghost (mm)", "Command (mm)", "View (mm)", "Ghost / command", "The same, once touched"]


def ghost_figures(runs):
    ghost_m, command_m, view_m, touched = map(np.concatenate, zip(*map(display_errors, runs), strict=True))
    after = rms(ghost_m[touched]) / rms(command_m[touched]) if touched.any() else None
    return [*(1000 * rms(error_m) for error_m in (ghost_m, command_m, view_m)), rms(ghost_m) / rms(command_m), after]


def surface_row(name, overrides, trials):
    replayed = [simulated(*falcon(trial), *overrides) for trial in trials]
    slow = ("task.line.length_mm=200", "duration_s=12")
    worked = [simulated(*overrides, *slow, f"seed={seed}") for seed in range(1, 1 + len(trials) // 6)]
    forces = force_error_percent(worked), force_error_percent(replayed), force_error_percent(replayed, pressed_s=0)
    return [name, *ghost_figures(replayed), *forces]


def main():
    trials = [f"{path.parent.name}/{path.stem}" for path in sorted(DATA.glob("data/motion/falcon/*/trial4.csv"))]
    forces = ["Force error, simulated hand (%)", "Falcon (%)", "Falcon, onsets included (%)"]
    rows = (surface_row(name, overrides, trials) for name, overrides in SURFACES.items())
    report(f"RMS errors on a surface, over {len(trials)} Falcon trials", ["The real surface", *HEADINGS, *forces], rows)
    rows = (
        [name, *ghost_figures([simulated(*falcon(trial), *overrides) for trial in trials])]
        for name, overrides in OTHERS.items()
    )
    report("Other tasks and schemes", ["Case", *HEADINGS], rows)
