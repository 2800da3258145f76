"""All that the slave has learned by touch: modelled surfaces put right, and solids that it had no model of.

Such a solid is known only as the flat spring that it looks like where the tool presses on it, and is forgotten once
the tool has left. A lone contact's normal follows the force, which takes it round curves. Force that the known
contacts cannot explain starts another at right angles to them, so that three of them limit force in any direction.
"""

from math import inf
from typing import Annotated

from console.control.friction import CREEP_NS_M, MOST_FRICTION, friction_n
from console.control.surface_estimator import Reading, SurfaceEstimator
from console.control.surface_filter import SMOOTHING
from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, across, add_scaled, distance, dot, length, mix, mul, sub, unit
from console.protocol.packets import MOST_SURFACES, Surface

_NORMAL_S = 0.04
_SIDEWAYS = 0.3  # The share of a contact's force that friction or a curve may put across it.
# A contact is forgotten once the tool is this far along it, above it or below it.
_PAST_M = 0.01
_CLEAR_M = 0.003
_THROUGH_M = 0.001


class ContactEstimator(Record):
    estimators: Annotated[list[SurfaceEstimator], MOST_SURFACES]
    count: int
    unmodelled: bool
    reading: Reading
    own: Reading  # The same for one surface, less the friction on the others.
    estimated_n: Vec

    def __init__(self, modelled: list[Surface], noise_n: float, noise_m: float, home_m: Vec) -> None:
        """The noises are standard deviations, of the force sensor and of the tool's position."""
        self.count = len(modelled)
        self.reading.smooth_m = home_m
        self.unmodelled = any(surface.curved for surface in modelled)
        for i, surface in enumerate(modelled):
            # In a corner the forces add up, and say nothing of any one wall's tilt.
            tilts = len(modelled) == 1 and not surface.placed
            self.estimators[i] = SurfaceEstimator(surface, noise_n, noise_m, tilts)

    @kernel
    def update(self, position_m: Vec, sensed_n: Vec) -> None:
        reading = self.reading
        reading.position_m = position_m
        reading.sensed_n = sensed_n
        reading.smooth_n = mix(reading.smooth_n, sensed_n, SMOOTHING)
        reading.smooth_m_s = mul(sub(position_m, reading.smooth_m), SMOOTHING / TICK_S)
        reading.smooth_m = mix(reading.smooth_m, position_m, SMOOTHING)
        if self.unmodelled:
            self._find()
        self.estimated_n = ZERO
        for i in range(self.count):
            estimator = self.estimators[i]
            if self.unmodelled:
                self._place(estimator)
            else:
                self._revise(i)
            self.estimated_n = add_scaled(self.estimated_n, estimator.surface.normal, estimator.force_n)

    @kernel
    def _revise(self, index: int) -> None:
        """Friction on one wall of a corner must not pass for another wall."""
        estimator = self.estimators[index]
        reading = self.reading
        normal = estimator.surface.normal
        rubbing_n = 0.0
        doubt_n = 0.0
        alone = True
        for i in range(self.count):
            other = self.estimators[i].surface
            pressing_n = dot(reading.smooth_n, other.normal)
            if i == index or pressing_n <= 0:
                continue
            slip_m_s = across(reading.smooth_m_s, other.normal)
            expected_n = dot(friction_n(other.friction, pressing_n, slip_m_s), normal) * other.touching
            rubbing_n += expected_n
            if not estimator.following:
                most_n = min(MOST_FRICTION * pressing_n, CREEP_NS_M * length(slip_m_s))
                doubt_n += max(most_n - expected_n, 0.0)
            alone &= not other.touching
        self.own = reading
        self.own.sensed_n = add_scaled(reading.sensed_n, normal, -rubbing_n)
        self.own.smooth_n = add_scaled(reading.smooth_n, normal, -rubbing_n)
        estimator.update(self.own, doubt_n, alone)

    @kernel
    def _find(self) -> None:
        force_n = self.reading.smooth_n
        threshold_n = self.estimators[0].threshold_n
        unexplained_n = force_n
        contacts = 0
        last = 0
        free = -1
        for i in range(self.count - 1, -1, -1):
            surface = self.estimators[i].surface
            surface.touching &= dot(force_n, surface.normal) > threshold_n / 2
            if surface.touching:
                unexplained_n = across(unexplained_n, surface.normal)
                contacts = contacts + 1
                last = i
            else:
                free = i
        if free >= 0 and length(unexplained_n) > threshold_n + _SIDEWAYS * distance(force_n, unexplained_n):
            for i in range(self.count):
                self.estimators[i].surface.known = self.estimators[i].surface.touching
            surface = self.estimators[free].surface
            surface.normal = unit(unexplained_n)
            surface.known = True
            surface.touching = True
        elif contacts == 1:
            surface = self.estimators[last].surface
            surface.normal = unit(mix(surface.normal, unit(force_n), TICK_S / _NORMAL_S))

    @kernel
    def _place(self, estimator: SurfaceEstimator) -> None:
        surface = estimator.surface
        reading = self.reading
        if surface.touching:
            depth_m = dot(reading.smooth_n, surface.normal) / surface.stiffness_n_m
            surface.point_m = add_scaled(reading.smooth_m, surface.normal, depth_m)
        estimator.height_m = surface.height_m(reading.position_m)
        estimator.force_n = max(-estimator.height_m * surface.stiffness_n_m, 0.0) * surface.touching
        left = (
            distance(reading.position_m, surface.point_m) > _PAST_M or not -_THROUGH_M < estimator.height_m < _CLEAR_M
        )
        if not surface.touching and (left or not surface.known):
            surface.known = False
            surface.normal = ZERO
            estimator.height_m = inf
