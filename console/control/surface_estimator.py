"""Estimates a modelled surface's place, normal, stiffness and friction from the tool's position and force."""

from math import inf

from console.control.ffrls import Ffrls
from console.control.surface_filter import (
    SLIDING_M_S,
    SMOOTHED_NOISE,
    SMOOTHING,
    SOFTEST_N_M,
    STIFFEST_N_M,
    SurfaceFilter,
    SurfaceFilters,
)
from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import Vec, add_scaled, clamp, dot, length
from console.protocol.packets import Surface

_DRIFT = 2.0  # Stiffness may drift by this factor under a steady force. Beyond it, the surface is moving.
_MOVING_M_S = 0.002
_MOVING_S = 3.0  # Longer than a moving surface rests as it turns round.
_TREND_S = 0.1
_EXCITED_S = 0.04
_EXCITED = 0.15  # A change of force within that time, as a share of it...
_ONSET = 0.8  # ...and the same while the stiffness varies.
_FIRST_RETREAT_M = 0.005
_LONGEST_RETREAT_M = 0.04
_HARD_DOUBT_M_N = 1e-4  # Any surface that is this well known gives way by about as much as the model.
_SUDDEN_SIGMAS = 3.0
_PAD_DOUBT = 0.02
# Times its modelled stiffness. A pad that seems softer or stiffer than this is misplaced.
_PAD_SOFTEST = 0.7
_PAD_STIFFEST = 20.0
_PAD_PLACED_M = 0.001


def touch_threshold_n(noise_n: float) -> float:
    """Seven deviations of the smoothed noise, so that it never happens by chance."""
    return max(7 * noise_n * SMOOTHED_NOISE, 0.3)


class Reading(Record):
    """The smooth values have passed the same filter, so they are in step with each other."""

    position_m: Vec
    sensed_n: Vec
    smooth_m: Vec
    smooth_m_s: Vec
    smooth_n: Vec


class SurfaceEstimator(Record):
    """Under a steady force on a still surface, place and stiffness cannot be told apart.

    So then the place is latched, and FFRLS tracks the stiffness from there. While the force changes, the tool slides
    or the surface moves, both come from the Kalman filter.
    """

    surface: Surface
    height_m: float
    force_n: float  # Recovered: K δ.
    rise_m_s: float  # The surface's own speed along its normal, while it is touched.
    threshold_n: float
    filters: SurfaceFilters
    following: bool  # The filter has had every sample of this contact.
    rls: Ffrls
    modelled_n_m: float
    filtered_n_m: float
    retreat_m: float
    moving_s: float
    trend_m_s: float  # The rise and the force, averaged.
    trend_n: float

    def __init__(self, modelled: Surface, noise_n: float, noise_m: float, tilts: bool) -> None:
        self.surface = modelled
        self.threshold_n = touch_threshold_n(noise_n)
        self.filters = SurfaceFilters(SurfaceFilter(modelled.normal, modelled.stiffness_n_m, noise_n, noise_m, tilts))
        self.height_m = inf
        self.modelled_n_m = self.filtered_n_m = modelled.stiffness_n_m
        self.retreat_m = _FIRST_RETREAT_M

    @kernel
    def update(self, reading: Reading, doubt_n: float, alone: bool) -> None:
        """`doubt_n` is how much of the force along the normal could yet be friction on other surfaces."""
        surface = self.surface
        pressing_n = dot(reading.smooth_n, surface.normal)
        pressed = pressing_n > (self.threshold_n / 2 if self.following else self.threshold_n) + doubt_n
        self._follow(reading, pressed, alone)
        if surface.placed:
            self._weigh(reading)
        elif self.following:
            self._revise(reading)
        elif not pressed:
            self._clear(reading.position_m)
        if surface.known:
            self.height_m = surface.height_m(reading.position_m)
        self.force_n = 0.0
        if surface.touching:  # On a hard surface, one step of an encoder would be several newtons.
            sensed_n = dot(reading.sensed_n, surface.normal)
            noise_n = _SUDDEN_SIGMAS * self.filters.still.noise_n
            self.force_n = max(
                clamp(-self.height_m * surface.stiffness_n_m, sensed_n - noise_n, sensed_n + noise_n), 0.0
            )

    @kernel
    def _follow(self, reading: Reading, pressed: bool, alone: bool) -> None:
        """Feed the filter, with samples from inside a contact only. Smoothing would mix in those from outside it."""
        surface = self.surface
        sensed_n = dot(reading.sensed_n, surface.normal)
        jump_n = sensed_n - dot(reading.smooth_n, surface.normal)
        sudden_n = _SUDDEN_SIGMAS * self.filters.still.noise_n
        left = sensed_n < self.threshold_n and (jump_n < -sudden_n or not self.following)
        if left or not pressed:
            self.following = False
            self.rise_m_s = 0.0
            return
        if self.following:
            self.filters.update(reading.position_m, reading.sensed_n, alone)
        elif jump_n > sudden_n:
            self.filters.begin(reading.position_m, reading.sensed_n, surface.placed)
        else:
            self.filters.begin(reading.smooth_m, reading.smooth_n, surface.placed)
        self.following = True
        found = self.filters.believed()
        surface.friction = found.friction()
        surface.confirmed |= found.trusted() or found.compliance_doubt_m_n() < _HARD_DOUBT_M_N

    @kernel
    def _revise(self, reading: Reading) -> None:
        surface = self.surface
        rls = self.rls
        found = self.filters.believed()
        refuted = self.filters.refuted_s > 0  # The surface moves, or else it is no linear spring.
        nonlinear = refuted and self.filters.secant.fits
        if nonlinear:
            self.filtered_n_m = clamp(self.filters.secant.stiffness_n_m(), SOFTEST_N_M, STIFFEST_N_M)
        else:
            self.filtered_n_m = found.stiffness_n_m(self.modelled_n_m if refuted else self.filtered_n_m)
        if not surface.touching:
            surface.known = surface.touching = True
            self.retreat_m = _FIRST_RETREAT_M
            self.trend_n = 0.0
            # As if it had just seen ten samples at the depth where contact is noticed.
            rls.restart(self.filtered_n_m, 0.1 * (self.filtered_n_m / self.threshold_n) ** 2)
        if self._steady():
            rls.update(-surface.height_m(reading.position_m), dot(reading.sensed_n, surface.normal))
            bounded_n_m = clamp(rls.stiffness, self.filtered_n_m / _DRIFT, self.filtered_n_m * _DRIFT)
            if bounded_n_m != rls.stiffness:
                rls.stiffness = bounded_n_m
                self.moving_s = _MOVING_S
            self.rise_m_s = 0.0
            surface.point_m = add_scaled(found.position_m, found.normal, -surface.height_m(found.position_m))
        else:
            rls.stiffness += (self.filtered_n_m - rls.stiffness) * SMOOTHING
            rls.settle(found.pressing_n() / rls.stiffness)
            self.rise_m_s = 0.0 if nonlinear else found.rise_m_s()
            surface.point_m = found.point_m(rls.stiffness)
        surface.normal = found.normal
        surface.stiffness_n_m = rls.stiffness

    @kernel
    def _steady(self) -> bool:
        found = self.filters.believed()
        pressing_n = found.pressing_n()
        self.trend_n += (pressing_n - self.trend_n) * TICK_S / _EXCITED_S
        self.trend_m_s += (found.rise_m_s() - self.trend_m_s) * TICK_S / _TREND_S
        self.moving_s = _MOVING_S if abs(self.trend_m_s) > _MOVING_M_S else self.moving_s - TICK_S
        # With the still filter refuted and no motion to be seen, it is the stiffness that varies.
        excited = abs(pressing_n - self.trend_n) > (_ONSET if self.filters.refuted_s > 0 else _EXCITED) * pressing_n
        sliding = found.tilts and length(found.slip_m_s) > SLIDING_M_S
        return self.surface.confirmed and not (excited or sliding or self.moving_s > 0)

    @kernel
    def _clear(self, position_m: Vec) -> None:
        surface = self.surface
        surface.touching = False
        surface.stiffness_n_m = self.filtered_n_m
        if surface.known and surface.height_m(position_m) < -0.001 - 2 * self.threshold_n / surface.stiffness_n_m:
            # The tool has passed through nothing: guess further off each time.
            surface.point_m = add_scaled(position_m, surface.normal, -self.retreat_m)
            self.retreat_m = min(2 * self.retreat_m, _LONGEST_RETREAT_M)

    @kernel
    def _weigh(self, reading: Reading) -> None:
        """With the place known, force and depth give the stiffness at once. Each press starts from the model's."""
        surface = self.surface
        self._check_place(reading)
        depth_m = -surface.height_m(reading.position_m)
        surface.touching = depth_m > 0
        if surface.touching:
            self.rls.update(depth_m, dot(reading.sensed_n, surface.normal))
        else:
            self.rls.restart(self.modelled_n_m, _PAD_DOUBT * (self.modelled_n_m / self.threshold_n) ** 2)
        surface.stiffness_n_m = clamp(self.rls.stiffness, SOFTEST_N_M, STIFFEST_N_M)

    @kernel
    def _check_place(self, reading: Reading) -> None:
        """A pad stays where it is believed to be, unless the force rules that out."""
        surface = self.surface
        pressing_n = dot(reading.smooth_n, surface.normal)
        believed_m = depth_m = -surface.height_m(reading.smooth_m)
        found = self.filters.still
        if self.following and self.filters.refuted_s <= 0 and found.trusted():
            found_m = found.pressing_n() / found.stiffness_n_m(self.modelled_n_m)
            if abs(found_m - depth_m) > _PAD_PLACED_M + 2 * found.compliance_doubt_m_n() * pressing_n:
                depth_m = found_m
        if self.following:
            depth_m = max(depth_m, pressing_n / (_PAD_STIFFEST * self.modelled_n_m))
        depth_m = min(depth_m, (max(pressing_n, 0.0) + self.threshold_n) / (_PAD_SOFTEST * self.modelled_n_m))
        surface.point_m = add_scaled(surface.point_m, surface.normal, depth_m - believed_m)
