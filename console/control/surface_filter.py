"""A Kalman filter for a flat, springy surface that may be tilted, moving and rough.

With p the tool's position, n the normal, and u and v along the surface, the depth δ and the force F on the tool obey

    dδ = −n·dp + a u·dp + b v·dp + w dt        F = (δ / c) n + friction(μ)

where a and b are the slope that n still lacks, w is the surface's own speed, c its compliance and μ its friction
coefficient. In terms of compliance this is linear, so it finds 100 N/m as readily as 50,000.
"""

from math import sqrt
from typing import Annotated

from console.control.friction import CREEP_NS_M, MOST_FRICTION, friction_n
from console.control.secant import Secant
from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, across, add_scaled, clamp, cross, dot, length, mix, mul, sub, unit

SMOOTHING = 0.15  # Of force and position, per tick.
SMOOTHED_NOISE = sqrt(SMOOTHING / (2 - SMOOTHING))  # The share of white noise that it lets through.
SOFTEST_N_M = 50.0
STIFFEST_N_M = 100_000.0
_LAG_S = TICK_S * (1 - SMOOTHING) / SMOOTHING
SLIDING_M_S = 0.003

_STATES = 6
_DEPTH, _SLOPE_U, _SLOPE_V, _RISE, _COMPLIANCE, _FRICTION = range(_STATES)
_Row = Annotated[list[float], _STATES]

# Standard deviations before the first touch.
_SLOPE_DOUBT = 0.15
_COMPLIANCE_DOUBT_M_N = 0.004
_FRICTION_DOUBT = 0.2
_RISE_DOUBT_M_S = 0.005
# How fast each goes stale.
_RISE_S = 0.7
_SLOPE_DRIFT_PER_M = 0.004  # Variances, per metre slid...
_FRICTION_DRIFT_PER_M = 0.01
_ROUGHNESS_M = 2e-7
_COMPLIANCE_DRIFT = 0.1  # ...and a share, each time the force changes by its own size.
_FRICTION_MISFIT = 0.1  # Of the normal force: what the friction law gets wrong.
_LEAST_NOISE_N = 0.05
_LEAST_NOISE_M = 3e-6
_TRUSTED = 0.3  # The compliance's deviation, as a share of it.
_BACKLASH_SIGMAS = 4.0
_LATE_S = 0.015
_LATE_DOUBT_M_N = 3e-4  # Until the compliance is this well known, every change of force counts at once.
_LATE_BACKLASH = 0.4  # The share of the noise that is left after that smoothing.
_TREND_S = 0.05
# Loading tells of compliance only if it is abrupt, or sinks the tool this many times as fast as the surface may move.
_TELLING = 2.0
_MISFIT_SHARE = 0.05  # Surprises are averaged, in standard deviations...
_REFUTED = 0.8  # ...and this is five of the average's own.
_MOVING_S = 3.0  # Longer than a moving surface rests as it turns round.


class SurfaceFilter(Record):
    """Under a steady force, the sensor's noise would pass for force that needs no depth, and so for stiffness.

    So compliance is learnt only from `load_n`, which follows the force through a backlash wider than the noise. The
    depth in the state is that beyond what `load_n` explains.
    """

    state: _Row
    covariance: Annotated[list[float], _STATES * _STATES]
    row: _Row  # Of the process or the measurement in hand.
    product: _Row  # The covariance times that row.
    normal: Vec
    along: Vec  # u.
    tilts: bool
    rise_doubt_m_s: float  # 0 if it takes the surface to be still.
    misfit: float
    noise_n: float
    noise_m: float
    position_m: Vec  # These two have passed the same smoothing, so they are in step.
    force_n: Vec
    slip_m_s: Vec
    trend_n: float
    late_n: float  # The force, smoothed once and twice more.
    later_n: float
    load_n: float
    first_m: Vec  # Where this contact began, and with what force.
    first_n: float

    def __init__(self, normal: Vec, stiffness_n_m: float, noise_n: float, noise_m: float, tilts: bool) -> None:
        self.normal = normal
        self.tilts = tilts
        self.noise_n = max(noise_n, _LEAST_NOISE_N)
        self.noise_m = max(noise_m, _LEAST_NOISE_M)
        if any(normal):
            self.along = unit(across((1.0, 0.0, 0.0) if abs(normal[0]) < 0.7 else (0.0, 1.0, 0.0), normal))
        self.state[_COMPLIANCE] = 1 / stiffness_n_m
        doubts = {
            _SLOPE_U: _SLOPE_DOUBT * tilts,
            _SLOPE_V: _SLOPE_DOUBT * tilts,
            _COMPLIANCE: _COMPLIANCE_DOUBT_M_N,
            _FRICTION: _FRICTION_DOUBT,
        }
        for index, doubt in doubts.items():
            self.covariance[index * _STATES + index] = doubt**2

    @kernel
    def begin(self, position_m: Vec, force_n: Vec) -> None:
        """A contact starts. The surface may have moved since the last."""
        self.position_m = position_m
        self.force_n = force_n
        self.load_n = dot(force_n, self.normal)
        self.trend_n = self.late_n = self.later_n = self.load_n
        self.misfit = 0.0
        self.first_m = position_m
        self.first_n = self.load_n
        self._forget(_DEPTH, 0.0, self._depth_noise_m2())
        self._forget(_RISE, 0.0, self.rise_doubt_m_s**2)

    @kernel
    def take_for_still(self) -> None:
        self.rise_doubt_m_s = self.misfit = 0.0
        self._forget(_RISE, 0.0, 0.0)

    @kernel
    def forget_compliance(self) -> None:
        self._forget(_COMPLIANCE, self.state[_COMPLIANCE], _COMPLIANCE_DOUBT_M_N**2)

    @kernel
    def update(self, position_m: Vec, sensed_n: Vec, alone: bool) -> None:
        """Force along the surface says something of it only if it is `alone` in touching the tool."""
        step_m = mul(sub(position_m, self.position_m), SMOOTHING)
        self.position_m = add_scaled(self.position_m, step_m, 1.0)
        self.force_n = mix(self.force_n, sensed_n, SMOOTHING)
        self.slip_m_s = mul(across(step_m, self.normal), 1 / TICK_S)
        pressing_n = dot(self.force_n, self.normal)
        self._predict(step_m, pressing_n)
        self._clear_row()
        self.row[_DEPTH] = 1.0
        surprise_m = self.state[_COMPLIANCE] * (pressing_n - self.load_n) - self.state[_DEPTH]
        self.misfit += (self._measure(surprise_m, self._depth_noise_m2()) - self.misfit) * _MISFIT_SHARE
        if alone:
            self._measure_sideways(self.along, _SLOPE_U, pressing_n)
            self._measure_sideways(cross(self.normal, self.along), _SLOPE_V, pressing_n)
        self.state[_COMPLIANCE] = clamp(self.state[_COMPLIANCE], 1 / STIFFEST_N_M, 1 / SOFTEST_N_M)
        self.state[_FRICTION] = clamp(self.state[_FRICTION], 0.0, MOST_FRICTION)
        self._turn()

    @kernel
    def trusted(self) -> bool:
        return self._variance(_COMPLIANCE) < (_TRUSTED * self.state[_COMPLIANCE]) ** 2

    @kernel
    def stiffness_n_m(self, before_n_m: float) -> float:
        """Until it is trusted, the value nearest to `before_n_m` that the evidence allows."""
        compliance_m_n = self.state[_COMPLIANCE]
        if self.trusted():
            return 1 / compliance_m_n
        doubt_m_n = self.compliance_doubt_m_n()
        allowed_m_n = clamp(1 / before_n_m, compliance_m_n - doubt_m_n, compliance_m_n + doubt_m_n)
        if doubt_m_n < compliance_m_n or self.rise_doubt_m_s > 0:
            return 1 / allowed_m_n
        # Sinking in with no more force than the backlash hides shows that it is soft.
        sunk_m = dot(sub(self.first_m, self.position_m), self.normal)
        risen_n = abs(self.load_n - self.first_n) + self._backlash_n()
        return 1 / clamp(sunk_m / risen_n, allowed_m_n, compliance_m_n + 3 * doubt_m_n)

    @kernel
    def pressing_n(self) -> float:
        """The normal force at `position_m`, with less noise than the sensor's, and never far from it."""
        sensed_n = dot(self.force_n, self.normal)
        if not self.trusted():
            return sensed_n
        backlash_n = self._backlash_n()
        filtered_n = self.load_n + self.state[_DEPTH] / self.state[_COMPLIANCE]
        return clamp(filtered_n, sensed_n - backlash_n, sensed_n + backlash_n)

    @kernel
    def point_m(self, stiffness_n_m: float) -> Vec:
        """On the unloaded surface, now, if it is this stiff."""
        return add_scaled(self.position_m, self.normal, self.pressing_n() / stiffness_n_m + self.rise_m_s() * _LAG_S)

    @kernel
    def compliance_doubt_m_n(self) -> float:
        return sqrt(self._variance(_COMPLIANCE))

    @kernel
    def rise_m_s(self) -> float:
        return self.state[_RISE]

    @kernel
    def friction(self) -> float:
        return self.state[_FRICTION]

    @kernel
    def _predict(self, step_m: Vec, pressing_n: float) -> None:
        backlash_n = self._backlash_n()
        loading_n = self._next_load_n(pressing_n) - self.load_n
        self.load_n += loading_n
        self._clear_row()
        self.row[_SLOPE_U] = dot(step_m, self.along)
        self.row[_SLOPE_V] = dot(step_m, cross(self.normal, self.along))
        self.row[_RISE] = TICK_S
        self.trend_n += (pressing_n - self.trend_n) * TICK_S / _TREND_S
        softest_m_n = self.state[_COMPLIANCE] + self.compliance_doubt_m_n()
        change_n = abs(pressing_n - self.trend_n)
        if softest_m_n * change_n / _TREND_S >= _TELLING * self.rise_doubt_m_s or change_n > 3 * backlash_n:
            self.row[_COMPLIANCE] = -loading_n
        else:
            self.state[_DEPTH] -= self.state[_COMPLIANCE] * loading_n
        self._add_row_to_depth()
        self.state[_DEPTH] -= dot(step_m, self.normal)
        self._fade(_RISE, 1 - TICK_S / _RISE_S)

        slid_m = length(self.slip_m_s) * TICK_S
        reloaded = abs(loading_n) / max(self.load_n, 4 * self.noise_n)
        self._doubt(_DEPTH, _ROUGHNESS_M * slid_m)
        self._doubt(_SLOPE_U, _SLOPE_DRIFT_PER_M * slid_m * self.tilts)
        self._doubt(_SLOPE_V, _SLOPE_DRIFT_PER_M * slid_m * self.tilts)
        self._doubt(_RISE, 2 * self.rise_doubt_m_s**2 * TICK_S / _RISE_S)
        self._doubt(_COMPLIANCE, (_COMPLIANCE_DRIFT * self.state[_COMPLIANCE]) ** 2 * reloaded)
        self._doubt(_FRICTION, _FRICTION_DRIFT_PER_M * slid_m)

    @kernel
    def _next_load_n(self, pressing_n: float) -> float:
        """A load that rose at the noise's peaks would make it seem stiffer to a sliding tool. So that comes late."""
        self.late_n += (pressing_n - self.late_n) * TICK_S / _LATE_S
        self.later_n += (self.late_n - self.later_n) * TICK_S / _LATE_S
        load_n = self.load_n
        backlash_n = self._backlash_n()
        sliding = length(self.slip_m_s) > SLIDING_M_S
        if sliding and (self.trusted() or self.compliance_doubt_m_n() < _LATE_DOUBT_M_N):
            narrow_n = _LATE_BACKLASH * backlash_n
            wanted_n = clamp(load_n, self.later_n - narrow_n, self.later_n + narrow_n)
            load_n = clamp(wanted_n, min(load_n, pressing_n), max(load_n, pressing_n))
            backlash_n *= 2
        return clamp(load_n, pressing_n - backlash_n, pressing_n + backlash_n)

    @kernel
    def _measure_sideways(self, direction: Vec, slope: int, pressing_n: float) -> None:
        coefficient = self.state[_FRICTION]
        speed_m_s = length(self.slip_m_s)
        self._clear_row()
        self.row[slope] = -pressing_n
        if CREEP_NS_M * speed_m_s > coefficient * pressing_n > -1e-9:
            self.row[_FRICTION] = -pressing_n * dot(self.slip_m_s, direction) / speed_m_s
        expected_n = dot(friction_n(coefficient, pressing_n, self.slip_m_s), direction) - pressing_n * self.state[slope]
        noise_n2 = self.noise_n**2 + (_FRICTION_MISFIT * pressing_n) ** 2
        # At a creep, even the direction of the slip is noise.
        creeping = CREEP_NS_M * speed_m_s < self.noise_n + CREEP_NS_M * self.noise_m * SMOOTHING / TICK_S
        if creeping:
            self.row[_FRICTION] = 0.0
        self._measure(dot(self.force_n, direction) - expected_n, noise_n2)

    @kernel
    def _turn(self) -> None:
        """Take the slope into the normal."""
        lean = add_scaled(ZERO, self.along, self.state[_SLOPE_U])
        lean = add_scaled(lean, cross(self.normal, self.along), self.state[_SLOPE_V])
        self.normal = unit(sub(self.normal, lean))
        self.along = unit(across(self.along, self.normal))
        self.state[_SLOPE_U] = 0.0
        self.state[_SLOPE_V] = 0.0

    @kernel
    def _backlash_n(self) -> float:
        return _BACKLASH_SIGMAS * SMOOTHED_NOISE * self.noise_n

    @kernel
    def _depth_noise_m2(self) -> float:
        """Force inside the backlash stands for a depth that is as unsure as the compliance, and is not white."""
        compliance_m2_n2 = self.state[_COMPLIANCE] ** 2 + 4 * self._variance(_COMPLIANCE)
        return compliance_m2_n2 * self.noise_n**2 + self.noise_m**2

    @kernel
    def _measure(self, surprise: float, noise_variance: float) -> float:
        """The Kalman update for a measurement of `row` times the state. Returns the surprise in deviations."""
        variance = self._multiply() + noise_variance
        for i in range(_STATES):
            gain = self.product[i] / variance
            self.state[i] += gain * surprise
            for j in range(_STATES):
                self.covariance[i * _STATES + j] -= self.product[i] * self.product[j] / variance
        return surprise / sqrt(variance)

    @kernel
    def _add_row_to_depth(self) -> None:
        """The Kalman prediction for depth += `row` times the state."""
        variance = self._multiply()
        for i in range(_STATES):
            self.state[_DEPTH] += self.row[i] * self.state[i]
            self.covariance[_DEPTH * _STATES + i] += self.product[i]
            self.covariance[i * _STATES + _DEPTH] += self.product[i]
        self._doubt(_DEPTH, variance)

    @kernel
    def _multiply(self) -> float:
        """Sets `product`, and returns the variance of `row` times the state."""
        variance = 0.0
        for i in range(_STATES):
            total = 0.0
            for j in range(_STATES):
                total += self.covariance[i * _STATES + j] * self.row[j]
            self.product[i] = total
            variance += self.row[i] * total
        return variance

    @kernel
    def _clear_row(self) -> None:
        for i in range(_STATES):
            self.row[i] = 0.0

    @kernel
    def _variance(self, index: int) -> float:
        return self.covariance[index * _STATES + index]

    @kernel
    def _doubt(self, index: int, variance: float) -> None:
        self.covariance[index * _STATES + index] += variance

    @kernel
    def _fade(self, index: int, kept: float) -> None:
        self.state[index] *= kept
        for i in range(_STATES):
            self.covariance[index * _STATES + i] *= kept
            self.covariance[i * _STATES + index] *= kept

    @kernel
    def _forget(self, index: int, value: float, variance: float) -> None:
        self._fade(index, 0.0)
        self.state[index] = value
        self._doubt(index, variance)


class SurfaceFilters(Record):
    """One takes the surface to be still, which makes the most of every change of force. The other lets it move.

    The first is believed until the force refutes it. Then it starts again from the second.
    """

    still: SurfaceFilter
    moving: SurfaceFilter
    secant: Secant
    refuted_s: float  # How much longer the first must hold before it is believed again.

    def __init__(self, first: SurfaceFilter) -> None:
        self.still = self.moving = first
        self.moving.rise_doubt_m_s = _RISE_DOUBT_M_S

    @kernel
    def believed(self) -> SurfaceFilter:
        return self.moving if self.refuted_s > 0 else self.still

    @kernel
    def begin(self, position_m: Vec, force_n: Vec, elsewhere: bool) -> None:
        """`elsewhere`: the compliance may differ from the last contact's."""
        for hypothesis in (self.still, self.moving):
            if elsewhere:
                hypothesis.forget_compliance()
            hypothesis.begin(position_m, force_n)

    @kernel
    def update(self, position_m: Vec, sensed_n: Vec, alone: bool) -> None:
        self.still.update(position_m, sensed_n, alone)
        self.moving.update(position_m, sensed_n, alone)
        self.secant.update(self.moving.position_m, self.moving.force_n, self.moving.normal)
        self.refuted_s -= TICK_S
        if abs(self.moving.misfit) > _REFUTED and not self.moving.trusted():  # It has settled on a wrong account.
            self.moving.forget_compliance()
            self.moving.misfit = 0.0
        if abs(self.still.misfit) > _REFUTED:
            self.still = self.moving
            self.still.take_for_still()
            self.refuted_s = _MOVING_S
