"""The ghost on real hand motion at a 400 ms round trip, against the true slave one forward delay later."""

import numpy as np

from tests.support import DATA, display_errors_m, falcon, report, simulated

CASES = {
    "free": ["task.name=free"],
    "surface": [],
    "surface, 5 mm above its model": ["task.offset_mm=5"],
    "surface, 20% loss in 100 ms bursts": ["link.both=loss gemodel 0.25% 1%"],
}


def main():
    trials = [f"{path.parent.name}/{path.stem}" for path in sorted(DATA.glob("data/motion/falcon/*/trial[24].csv"))]
    rows = []
    for name, overrides in CASES.items():
        errors_mm = 1000 * np.array([display_errors_m(simulated(*falcon(trial), *overrides)) for trial in trials])
        ghost, view, command = np.sqrt((errors_mm**2).mean(axis=0))
        worst = (errors_mm[:, 0] / errors_mm[:, 1]).max()
        rows.append([name, ghost, view, command, ghost / view, worst, ghost / command])
    headings = ["Task", "Ghost (mm)", "View (mm)", "Command (mm)", "Ghost / view", "Worst trial", "Ghost / command"]
    report(f"RMS error over {len(trials)} Falcon trials", headings, rows)
