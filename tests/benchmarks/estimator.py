"""The surface estimator on a real one-axis rig, against a batch fit of the whole recording."""

import warnings

import numpy as np
from scipy.io import loadmat
from scipy.optimize import least_squares

from console.control.contact_estimator import ContactEstimator
from console.protocol.packets import Surface
from tests.support import DATA, report, rms

LEVER_M = 0.075
NOISE_N = 0.05


def read(path):
    """Travel into the object and force on it, at 1 kHz, less the sensor's offset where free motion shows it."""
    with warnings.catch_warnings(action="ignore"):
        signals = loadmat(path, squeeze_me=True, struct_as_record=False)["scope"].signals
    travel_m, force_n = signals[0].values[::2, 1] * LEVER_M, signals[1].values[::2, 1] / LEVER_M
    return travel_m, force_n - min(np.percentile(force_n, 20), 0)


def batch(travel_m, force_n):
    """F = K max(x - x0, 0) by least squares, started from a line through the upper forces."""
    pressed = force_n > 0.3 * force_n.max()
    slope = max(np.polyfit(travel_m[pressed], force_n[pressed], 1)[0], 100)
    start = [slope, travel_m[pressed].mean() - force_n[pressed].mean() / slope]
    fit = least_squares(lambda p: p[0] * np.maximum(travel_m - p[1], 0) - force_n, start, x_scale=[slope, 1e-4])
    return *fit.x, fit.fun


def online(travel_m, force_n):
    """Stiffness, place and the force's error, at each sample in contact."""
    touch = ContactEstimator([Surface((0, 0, 0), (-1, 0, 0), 8000, False)], NOISE_N, 0.0, (travel_m[0], 0, 0))
    found = []
    for i, (x_m, f_n) in enumerate(zip(travel_m.tolist(), force_n.tolist(), strict=True)):
        touch.update((x_m, 0.0, 0.0), (-f_n, 0.0, 0.0))
        if (surface := touch.estimators[0].surface).touching:
            found.append((i, surface.stiffness_n_m, surface.point_m[0], touch.estimators[0].force_n - f_n))
    return np.array(found).T


def main():
    rows = []
    for kind in ("foam", "spring", "rigid"):
        for path in sorted(DATA.glob(f"data/motion/rig-2khz/*{kind}.mat")):
            motion = read(path)
            (stiffness_n_m, place_m, misses_n), (at, stiffnesses_n_m, places_m, errors_n) = (
                batch(*motion),
                online(*motion),
            )
            ours = np.median(stiffnesses_n_m), 1000 * (np.median(places_m) - place_m), rms(errors_n)
            rows.append([f"{kind} {path.stem[12]}", stiffness_n_m, *ours, rms(misses_n[at.astype(int)])])
    headings = ["Recording", "Batch (N/m)", "Online, median", "Place, apart (mm)", "Force error (N)", "Batch's"]
    report("The estimator on real contact", headings, rows)
