"""Fits F(t − delay) = m a + b v + friction sign(v) + k x + bias to a handle's motion.

Both sides pass through one smooth window, which keeps the equation true and the encoder's steps out of `a`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_opening
from scipy.optimize import minimize_scalar

from console.core.tick import TICK_S
from console.workflows.bench.errors import Aborted
from console.workflows.bench.raw import Rows, sampled

Array = NDArray[np.float64]
_WINDOW_TICKS = (33, 65)  # The longer is for a noisy sensor.
_CLEAN = 0.995  # A fit that explains this share needs no longer window.
_LEAST_EXPLAINED = 0.5
_FEWEST_TICKS = 200
_SLIDING_M_S = 0.002  # Slower than this for a few ticks, it may be stuck, and friction may be anything.
_STUCK_TICKS = 6
_DELAYS_S = np.arange(-2, 60) * TICK_S
_BANDS = 22


class DynamicsFit(NamedTuple):
    mass_kg: float
    damping_ns_m: float
    friction_n: float
    spring_n_m: float
    bias_n: float
    delay_s: float
    explained: float  # The share of the force's variance.


class FrequencyResponse(NamedTuple):
    """Position over force, in m/N, as complex numbers."""

    hz: Array
    measured: NDArray[np.complex128]
    modelled: NDArray[np.complex128]


class ResampledMotion:
    """Raw rows on an even grid of times."""

    def __init__(self, rows: Rows, axis: str) -> None:
        samples = sampled(rows)
        # A request's time is exact, while an answer's includes this computer's delay in waking.
        sampled_s = samples["asked_s"] + np.median(samples["arrived_s"] - samples["asked_s"])
        sampled_s = np.where(np.isfinite(sampled_s), sampled_s, samples["arrived_s"])
        self.t_s = np.arange(sampled_s[0], sampled_s[-1], TICK_S)
        self.x_m = np.interp(self.t_s, sampled_s, samples[f"{axis}_m"] - samples[f"{axis}_m"][0])
        self.v_m_s = np.gradient(self.x_m, TICK_S)
        smooth_m_s = np.convolve(self.v_m_s, _window(9), "same")
        acceleration = np.pad(np.diff(self.x_m, 2), 1) / TICK_S**2
        self.terms = np.column_stack([acceleration, self.v_m_s, _sides(smooth_m_s), self.x_m, np.ones_like(self.x_m)])
        self._sent_s = rows["t_s"]
        self._impulse_ns = np.concatenate([[0.0], np.cumsum(rows["force_n"][:-1] * np.diff(rows["t_s"]))])
        gaps_s = np.diff(sampled_s)
        gap_at = np.clip(np.searchsorted(sampled_s, self.t_s) - 1, 0, len(gaps_s) - 1)
        in_gap = gaps_s[gap_at] > 2.5 * np.percentile(gaps_s, 90)
        stuck = binary_opening(np.abs(smooth_m_s) < _SLIDING_M_S, np.ones(_STUCK_TICKS))
        self.unusable = stuck | in_gap

    def force_n(self, delay_s: float = 0.0) -> Array:
        """The held force's mean over each step of the grid."""
        edges_s = np.append(self.t_s, self.t_s[-1] + TICK_S) - TICK_S / 2 - delay_s
        return np.diff(np.interp(edges_s, self._sent_s, self._impulse_ns)) / TICK_S


def _sides(velocity: Array) -> Array:
    """The mean of sign(v) over each step, so that a reversal between samples is placed well."""
    return np.clip(2 * velocity / (np.abs(np.gradient(velocity)) + 1e-12), -1, 1)


def _window(ticks: int) -> Array:
    return np.hanning(ticks) / np.hanning(ticks).sum()


def fit(motion: ResampledMotion) -> DynamicsFit:
    """By least squares, at the delay that leaves least unexplained. Raises Aborted if the motion fits no such model."""
    fits: list[DynamicsFit] = []
    for ticks in _WINDOW_TICKS:
        usable = np.convolve(motion.unusable, np.ones(ticks), "valid") == 0
        if usable.sum() >= _FEWEST_TICKS and not (fits and fits[-1].explained > _CLEAN):
            fits.append(_fit(motion, _window(ticks), usable))
    if not fits:
        raise Aborted("the handle moved too little for a fit, or its sensor is too coarse; raise the test force")
    best = max(fits, key=lambda each: each.explained)
    if best.explained < _LEAST_EXPLAINED:
        raise Aborted("the motion does not follow a mass, a damper and friction; is the handle free?")
    return best


def _fit(motion: ResampledMotion, window: Array, usable: NDArray[np.bool_]) -> DynamicsFit:
    def smoothed(values: Array) -> Array:
        return np.convolve(values, window, "valid")[usable]

    terms = np.column_stack([smoothed(column) for column in motion.terms.T])
    solver = np.linalg.pinv(terms)

    def unexplained(delay_s: float) -> float:
        force_n = smoothed(motion.force_n(delay_s))
        coefficients = solver @ force_n
        share = float(np.var(force_n - terms @ coefficients) / np.var(force_n))
        # A delay of half a cycle would fit as well with every sign reversed, so a negative mass is ruled out.
        mass_kg = coefficients[0]
        return share + 1 if mass_kg <= 0 else share

    rough_s = min(_DELAYS_S, key=unexplained)
    best = minimize_scalar(unexplained, bounds=(rough_s - TICK_S, rough_s + TICK_S), options={"xatol": 1e-6})
    coefficients = solver @ smoothed(motion.force_n(best.x))
    return DynamicsFit._make([*coefficients.tolist(), float(best.x), 1 - float(best.fun)])


def response(
    motion: ResampledMotion, model: DynamicsFit, from_s: float, band_hz: tuple[float, float]
) -> FrequencyResponse:
    """In each of some bands of frequency: as measured, and as the fit has it, friction included."""
    part = motion.t_s >= from_s
    hz = np.fft.rfftfreq(part.sum(), TICK_S)[1:]
    velocity, sent, fitted = (
        np.fft.rfft(values[part])[1:] for values in (motion.v_m_s, motion.force_n(), motion.terms @ model[:5])
    )
    position = velocity / (2j * np.pi * hz)
    fitted = fitted * np.exp(2j * np.pi * hz * model.delay_s)
    bands = np.digitize(hz, np.geomspace(*band_hz, _BANDS + 1))
    found = []
    for band in range(1, _BANDS + 1):
        inside = bands == band
        if inside.any():
            cross = np.vdot(sent[inside], position[inside])
            measured = cross / np.vdot(sent[inside], sent[inside])
            modelled = cross / np.vdot(sent[inside], fitted[inside])
            found.append((hz[inside].mean(), measured, modelled))
    centres_hz, measured, modelled = np.array(found).T
    return FrequencyResponse(centres_hz.real, measured, modelled)
