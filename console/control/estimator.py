"""Estimates a surface's place, normal and stiffness from the tool's position and a noisy force sensor."""

from math import inf, sqrt

from console.compiled import Record, kernel
from console.control.ffrls import Ffrls
from console.packets import Surface
from console.tick import TICK_S
from console.vec import ZERO, Vec, across, add, add_scaled, clamp, dot, length, mul, sub, unit

SMOOTHING = 0.15  # Of force and position, per tick.
SOFTEST_N_M, STIFFEST_N_M = 50.0, 100_000.0
_DRIFT = 2.0  # Stiffness may drift by this factor under a steady force. Beyond it, the surface is moving.
_MOVING_S = 1.5
_FIT_TICKS, _FIRST_FIT_TICKS = 70, 3000  # A soft surface takes long to show its slope.
_FIT_ERROR = 0.08  # The slope's standard error, as a share, below which it is used.
_EXCITED = 0.3  # The force's deviation over its mean.
_FIRST_RETREAT_M, _LONGEST_RETREAT_M = 0.005, 0.04
_NORMAL_S, _STEADY_NORMAL_S = 0.15, 3.0  # The normal follows the force, more calmly the longer the tool stays.
_NORMAL_M = 0.015  # And it follows the slope over this much sliding.
_SLIDING_M_S = 0.003
_DOUBT = 0.02


def touch_threshold_n(noise_n: float) -> float:
    """Seven deviations of the smoothed noise, so that it never happens by chance."""
    return max(7 * noise_n * sqrt(SMOOTHING / (2 - SMOOTHING)), 0.3)


class SlopeFit(Record):
    """A running line through force against travel into the surface."""

    samples: int
    spoken: bool
    travel_m: float
    mean_m: float
    mean_n: float
    variance_m2: float
    variance_n2: float
    covariance_nm: float

    @kernel
    def add(self, step_m: float, force_n: float, noise_n: float) -> bool:
        """Returns whether the force has varied enough, and straight enough, to trust the line."""
        self.samples = min(self.samples + 1, _FIT_TICKS if self.spoken else _FIRST_FIT_TICKS)
        self.travel_m += step_m
        share, dx_m, df_n = 1 / self.samples, self.travel_m - self.mean_m, force_n - self.mean_n
        self.mean_m += share * dx_m
        self.mean_n += share * df_n
        self.variance_m2 = (1 - share) * (self.variance_m2 + share * dx_m * dx_m)
        self.variance_n2 = (1 - share) * (self.variance_n2 + share * df_n * df_n)
        self.covariance_nm = (1 - share) * (self.covariance_nm + share * dx_m * df_n)
        signal_n2 = self.variance_n2 - noise_n**2
        if self.samples < 3 or signal_n2 <= (noise_n / _FIT_ERROR) ** 2 / self.samples:
            return False
        straight = self.covariance_nm > sqrt(0.9 * self.variance_m2 * signal_n2)
        # Any straight line beats the prior. After that, a small swing could be the stiffness itself changing.
        return straight and (not self.spoken or signal_n2 > (_EXCITED * self.mean_n) ** 2)

    @kernel
    def stiffness_and_depth(self) -> tuple[float, float]:
        self.spoken = True
        stiffness_n_m = clamp(self.covariance_nm / self.variance_m2, SOFTEST_N_M, STIFFEST_N_M)
        return stiffness_n_m, self.mean_n / stiffness_n_m + self.travel_m - self.mean_m


class Reading(Record):
    """The smooth values have passed the same filter, so they are in step with each other."""

    position_m: Vec
    step_m: Vec
    velocity_m_s: Vec
    sensed_n: Vec
    smooth_m: Vec
    smooth_n: Vec


class SurfaceEstimator(Record):
    """Under a steady force, place and stiffness cannot be told apart.

    So the place is latched when contact starts, FFRLS tracks the stiffness from there, and the
    place is revised only when the force varies a lot, the tool slides or the stiffness drifts too far.
    """

    surface: Surface
    height_m: float
    force_n: float  # Recovered: K δ.
    noise_n: float
    threshold_n: float
    alone: bool  # Only then is the normal learned: in a corner, forces add up.
    fit: SlopeFit
    rls: Ffrls
    fitted_n_m: float
    retreat_m: float
    moving_s: float
    stayed_s: float

    def __init__(self, modelled: Surface, noise_n: float, alone: bool) -> None:
        self.surface, self.alone, self.threshold_n = modelled, alone, touch_threshold_n(noise_n)
        self.noise_n = noise_n
        self.height_m, self.fitted_n_m, self.retreat_m = inf, modelled.stiffness_n_m, _FIRST_RETREAT_M

    @kernel
    def update(self, reading: Reading) -> None:
        surface = self.surface
        pressing_n = dot(reading.smooth_n, surface.normal)
        if surface.placed:
            self._weigh(reading)
            return
        if pressing_n < (self.threshold_n / 2 if surface.touching else self.threshold_n):
            self._clear(reading.position_m)
            return
        if not surface.touching:
            surface.point_m = add_scaled(reading.smooth_m, surface.normal, pressing_n / self.fitted_n_m)
            surface.known, surface.touching, self.stayed_s = True, True, 0.0
            self.fit.samples, self.fit.spoken, self.moving_s, self.retreat_m = 0, False, 0.0, _FIRST_RETREAT_M
            # As if it had just seen ten samples at the depth where contact is noticed.
            self.rls.restart(self.fitted_n_m, 0.1 * (self.fitted_n_m / self.threshold_n) ** 2)
        # On a quick release, the smooth force lingers after the tool has left.
        if surface.height_m(reading.position_m) < 0 or dot(reading.sensed_n, surface.normal) > self.threshold_n:
            self._revise(reading, pressing_n)
        self.height_m = surface.height_m(reading.position_m)
        self.force_n = max(-self.height_m * surface.stiffness_n_m, 0.0)

    @kernel
    def _weigh(self, reading: Reading) -> None:
        """With the place known, force and depth give the stiffness at once. Each press starts from the model's."""
        surface = self.surface
        self.height_m = surface.height_m(reading.position_m)
        surface.touching = self.height_m < 0
        if surface.touching:
            self.rls.update(-self.height_m, dot(reading.sensed_n, surface.normal))
        else:
            self.rls.restart(self.fitted_n_m, _DOUBT * (self.fitted_n_m / self.threshold_n) ** 2)
        surface.stiffness_n_m = clamp(self.rls.stiffness, SOFTEST_N_M, STIFFEST_N_M)
        self.force_n = max(-self.height_m * surface.stiffness_n_m, 0.0)

    @kernel
    def _revise(self, reading: Reading, pressing_n: float) -> None:
        surface, rls, normal = self.surface, self.rls, self.surface.normal
        depth_m, rise_m = -surface.height_m(reading.smooth_m), 0.0
        slip_m_s = across(reading.velocity_m_s, normal) if self.alone else ZERO
        self.moving_s -= TICK_S
        if self.fit.add(-dot(reading.step_m, normal), dot(reading.sensed_n, normal), self.noise_n):
            self.fitted_n_m, depth_m = self.fit.stiffness_and_depth()
            depth_m += dot(sub(reading.position_m, reading.smooth_m), normal)
            rls.stiffness, self.moving_s = self.fitted_n_m, 0.0
        elif length(slip_m_s) > _SLIDING_M_S or self.moving_s > 0:
            rls.stiffness += (self.fitted_n_m - rls.stiffness) * SMOOTHING
            rise_m = (pressing_n / rls.stiffness - depth_m) * SMOOTHING
        else:
            rls.update(-surface.height_m(reading.position_m), dot(reading.sensed_n, normal))
            bounded_n_m = clamp(rls.stiffness, self.fitted_n_m / _DRIFT, self.fitted_n_m * _DRIFT)
            if bounded_n_m != rls.stiffness:
                rls.stiffness, self.moving_s = bounded_n_m, _MOVING_S
        if self.alone:
            surface.normal = self._turned(reading.smooth_n, pressing_n, slip_m_s, rise_m)
        surface.point_m = add_scaled(reading.smooth_m, surface.normal, depth_m + rise_m)
        surface.stiffness_n_m = rls.stiffness

    @kernel
    def _clear(self, position_m: Vec) -> None:
        surface = self.surface
        self.force_n, surface.touching, surface.stiffness_n_m = 0.0, False, self.fitted_n_m
        if surface.known:
            self.height_m = surface.height_m(position_m)
            if self.height_m < -0.001 - 2 * self.threshold_n / surface.stiffness_n_m:
                # The tool has passed through nothing: guess further off each time.
                surface.point_m = add_scaled(position_m, surface.normal, -self.retreat_m)
                self.retreat_m = min(2 * self.retreat_m, _LONGEST_RETREAT_M)

    @kernel
    def _turned(self, force_n: Vec, pressing_n: float, slip_m_s: Vec, rise_m: float) -> Vec:
        """Force gives the normal, except along a slide, where friction bends it and the slope serves."""
        normal, speed_m_s = self.surface.normal, length(slip_m_s)
        self.stayed_s = min(self.stayed_s * (1 - speed_m_s * TICK_S / _NORMAL_M) + TICK_S / 3, _STEADY_NORMAL_S)
        lean = mul(
            across(force_n, normal), TICK_S / (_NORMAL_S + self.stayed_s) / max(pressing_n, 6 * self.threshold_n)
        )
        if speed_m_s > _SLIDING_M_S / 3:
            ahead = unit(slip_m_s)
            lean = add_scaled(across(lean, ahead), ahead, -rise_m / _NORMAL_M * (speed_m_s > _SLIDING_M_S))
        return unit(add(normal, lean))
