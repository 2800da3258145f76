"""What the prior network reads: the latest motion, the goal or path, and what has been learnt of this hand.

Everything is relative to the motion's own size, and signed so that the channel is moving forwards. So
units, offsets and directions never matter. The bare factors in the formulas only bring each input to a size near 1.
They have no other source, and the shipped weights were trained with them.
"""

from collections import deque
from collections.abc import Iterator
from math import log, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predictors.base import Array
from predictors.compiling import compiled
from predictors.hybrid import inputs as at
from predictors.hybrid.regression import Regression
from predictors.window import (
    HORIZONS_S,
    KNOTS,
    LAGS_S,
    RECENCY,
    SEGMENTS,
    SPACING,
    SPEED,
    TINY,
    VELOCITY,
    group_of,
    look_back,
    resample,
)

Records = NDArray[Any]
Floats = NDArray[np.float32]
INPUTS = at.COUNT
HOP_S = 0.03  # Between the moments that are learnt from.
LONGEST_GAP_S = 0.25  # A future with a longer hole in it is not learnt from.
AT_REST = 100 * TINY  # A slower channel is not moving at all.
_LONGEST_S = HORIZONS_S.item(-1)
SLOTS = int(_LONGEST_S / HOP_S) + 3  # For the moments that wait for their future.
_FUTURE_S = np.append(0.0, HORIZONS_S)

# The base forecasts, which the network mixes.
_BY_SCALE = 0
_BY_ROUGHNESS = 1
LATEST = 2  # Constant velocity.
AUTOREGRESSION = 3
PATH = 4  # The path's own motion.
PULL = 5  # Towards the path or goal.
BASES = 6

# The times at which a path is read, and places among them.
_PATH_S = np.concatenate([[-0.6, -0.35, -0.2, -0.1], _FUTURE_S, [0.7, 1.0]])
_NOW = 4
_PATH_SPEED_FROM = 2
_PATH_SPEED_TO = -3
_PATH_STRETCH_ENDS = np.array([0, 1, 2, 3, 4, 12, 15, 17, 19, 20, 21, 22])

# An acceleration here is the change of mean velocity from one span of 33 ms to the next.
ACCELERATIONS = 10
_SPANS_PER_S = 30
# Each segment's share in each span, and from that in the newest span's velocity and in each acceleration.
_SPAN_SHARES = np.diff(np.clip(_SPANS_PER_S * LAGS_S - np.arange(ACCELERATIONS + 1)[:, None], 0, 1))
_SPAN_WEIGHTS = np.vstack([_SPAN_SHARES[:1], -np.diff(_SPAN_SHARES, axis=0)])
_FINE_CHANGES = 4  # Those within the last 33 ms.
_SHOWN_KNOTS = np.array([1, 3, 7, 10, 15])  # The network is shown their past errors.

# The online autoregression. Older changes of velocity are held closer to zero.
_RIDGE = 3.0 + 200 * LAGS_S[:-1]
_BORROWED = 0.4
_YOUNG_EXAMPLES = 60  # Until then each example changes the fit much, so it is solved more often.
_SOLVE_EVERY_YOUNG = 4
_SOLVE_EVERY = 16
# How long things are remembered, in hops.
_REGRESSION_MEMORY = 1000
_SIZE_MEMORY = 200
_SHAPE_MEMORY = 400
_PATH_MEMORY = 100
_ERROR_MEMORY = 150

# One channel at one moment.
MOMENT = np.dtype(
    [
        ("changes", "f8", SEGMENTS),  # The latest velocity, then differences between segments'.
        ("accelerations", "f8", ACCELERATIONS),  # Newest first.
        ("tangential_jerk", "f8"),  # The part of the newest jerk that lies along the direction of travel.
        ("sign", "f8"),  # Of the latest velocity.
        ("scale", "f8"),  # RMS velocity.
        ("roughness", "f8"),  # RMS change of velocity.
        ("deviation_unit", "f8"),  # The network gives its deviation as a multiple of this.
        ("bases", "f8", (BASES, KNOTS)),
    ]
)

# One channel's usual motion: counts and running means. A power is a mean square.
_USUAL = np.dtype(
    [
        ("moments", "f8"),
        ("examples", "f8"),
        ("position", "f8"),
        ("position_variance", "f8"),
        ("velocity_power", "f8"),
        ("roughness_power", "f8"),
        # These are relative to the roughness. They tell a sensor's faults from the hand's motion.
        ("autocovariance", "f8", ACCELERATIONS),
        ("fine_autocovariance", "f8", _FINE_CHANGES),
        ("jerk_power", "f8"),
        ("jerk_size", "f8"),
        ("tangential_jerk_power", "f8"),
        # While there is a goal or path.
        ("guided_moments", "f8"),
        ("path_error", "f8"),
        ("path_error_power", "f8"),
        ("path_covariance", "f8"),  # Of its velocity with the hand's.
        ("path_power", "f8"),
        ("guided_velocity_power", "f8"),
        # The squared errors of three simple forecasts.
        ("autoregression_error", "f8", KNOTS),
        ("velocity_error", "f8", KNOTS),
        ("hold_error", "f8", KNOTS),
    ]
)


class Features:
    """`describe` sets `inputs` and `moment`. `keep` and `learn` adapt to the hand."""

    def __init__(self, channels: int) -> None:
        self.inputs = np.zeros((channels, INPUTS), np.float32)
        self.moment = np.zeros(channels, MOMENT)
        self.past = np.zeros((channels, 3, SEGMENTS))
        self.scales = np.zeros((channels, 2))
        self.future = np.zeros((channels, KNOTS))
        self._kept = np.zeros((SLOTS, channels), MOMENT)
        self._waiting: deque[tuple[float, int]] = deque()  # The time and slot of each kept moment.
        self._slot = 0
        self._usual = np.zeros(channels, _USUAL)
        self._regression = Regression(channels, _RIDGE, _REGRESSION_MEMORY, _BORROWED)
        self.adaptation = [self._usual, *self._regression.adaptation]
        self._path = np.zeros((len(_PATH_S), channels))
        self._outcome = np.zeros((len(_FUTURE_S), channels))

    def describe(self, samples: Array, count: int, t_s: float, position: Array, path: Array | None) -> None:
        """Describes the motion in `samples[:count]` at this time. A path of one row is a goal."""
        look_back(samples, count, t_s, self.past, self.scales)
        coefficients = self._regression.coefficients
        _describe(self.past, self.scales, position, self._usual, coefficients, self.moment, self.inputs)
        if path is not None:
            resample(path, len(path), t_s, _PATH_S, self._path)
            is_goal = len(path) == 1
            _describe_path(self._path, is_goal, self.scales, position, self._usual, self.moment, self.inputs)

    def keep(self, t_s: float, position: Array, guided: bool) -> int:
        """Counts the moment just described in the usual motion, and keeps it to learn from. Returns its slot."""
        self._slot = (self._slot + 1) % SLOTS
        self._waiting.append((t_s, self._slot))
        _keep(self.moment, position, self._path, guided, self._usual, self._kept[self._slot])
        return self._slot

    def learn(self, samples: Array, count: int, t_s: float) -> Iterator[int]:
        """Learn from each kept moment whose future is known by now. Yields its slot, with `future` set to its rates."""
        fit = self._regression
        while self._waiting and self._waiting[0][0] <= t_s - _LONGEST_S:
            then_s, slot = self._waiting.popleft()
            if resample(samples, count, then_s, _FUTURE_S, self._outcome) >= LONGEST_GAP_S:
                continue
            examples = _make_example(
                self._outcome, self._kept[slot], self._usual, self.future, fit.features, fit.targets, fit.weights
            )
            solve_every = _SOLVE_EVERY_YOUNG if examples < _YOUNG_EXAMPLES else _SOLVE_EVERY
            fit.learn(solve=examples % solve_every == 0)
            yield slot


@compiled()
def _squash(value: float) -> float:
    """Nearly the value while it is small, and never past 4."""
    return value / sqrt(1 + value * value / 16)


@compiled()
def _log_ratio(top: float, bottom: float) -> float:
    return _squash(log((top + TINY) / (bottom + TINY)) / 2)


@compiled()
def _fading(velocity: float, knot: int) -> float:
    """The rate of a velocity that fades over about a second. The autoregression is fitted to what this misses."""
    return velocity / (1 + HORIZONS_S[knot])


@compiled()
def _describe(
    past: Array, scales: Array, position: Array, usual: Records, coefficients: Array, moment: Records, inputs: Floats
) -> None:
    channels = len(past)
    spans = np.zeros((channels, 1 + ACCELERATIONS))  # The latest velocity, then the accelerations.
    for c in range(channels):
        for i in range(1 + ACCELERATIONS):
            for k in range(SEGMENTS):
                spans[c, i] += _SPAN_WEIGHTS[i, k] * past[c, VELOCITY, k]
    for c in range(channels):
        now = moment[c]
        row = inputs[c]
        _measure(now, usual[c], past[c], spans[c], scales[c, VELOCITY])
        _set_bases(now, coefficients[c])
        _motion_inputs(row, now, past[c], scales[c, SPEED])
        _tangential_inputs(row, now, spans, c, scales[c, SPEED])
        _usual_inputs(row, now, usual[c], position[c])
        for i in range(at.FIRST_GUIDED, INPUTS):
            row[i] = 0.0


@compiled(inline="always")
def _measure(now: Any, usual: Any, past: Array, spans: Array, scale: float) -> None:
    """Sets a moment's velocity, its changes, and their sizes."""
    now.changes[0] = spans[0]
    roughness_power = 0.0
    for k in range(1, SEGMENTS):
        now.changes[k] = past[VELOCITY, k - 1] - past[VELOCITY, k]
        roughness_power += RECENCY[k] * now.changes[k] ** 2
    for i in range(ACCELERATIONS):
        now.accelerations[i] = spans[1 + i]
    now.sign = 1.0 if spans[0] >= 0 else -1.0
    now.scale = scale
    now.roughness = sqrt(roughness_power) + TINY
    now.deviation_unit = sqrt(now.roughness**2 + 1e-3 * scale**2 + 1e-2 * usual.roughness_power)


@compiled(inline="always")
def _set_bases(now: Any, coefficients: Array) -> None:
    latest = now.changes[0]
    for h in range(KNOTS):
        rate = _fading(latest, h)
        for k in range(SEGMENTS):
            rate += coefficients[k, h] * now.changes[k]
        now.bases[_BY_SCALE, h] = 0.3 * now.sign * now.scale
        now.bases[_BY_ROUGHNESS, h] = now.sign * now.roughness
        now.bases[LATEST, h] = latest
        now.bases[AUTOREGRESSION, h] = rate
        now.bases[PATH, h] = 0.0
        now.bases[PULL, h] = 0.0


@compiled(inline="always")
def _motion_inputs(row: Floats, now: Any, past: Array, speed: float) -> None:
    sign = now.sign
    for h in range(KNOTS):
        change = now.bases[AUTOREGRESSION, h] - now.bases[LATEST, h]
        row[at.AUTOREGRESSION_CHANGES + h] = _squash(sign * change / now.roughness)
    for k in range(SEGMENTS):
        row[at.VELOCITIES + k] = _squash(sign * past[VELOCITY, k] / now.scale)
        row[at.SPACINGS + k] = past[SPACING, k]
    for k in range(at.CHANGE_COUNT):
        row[at.CHANGES + k] = _squash(sign * now.changes[k + 1] / now.roughness)
    for k in range(at.SPEED_COUNT):
        row[at.SPEEDS + k] = _squash(past[SPEED, k] / speed) - 1
    for i in range(at.ACCELERATION_COUNT):
        row[at.ACCELERATIONS + i] = _squash(sign * now.accelerations[i] / now.roughness / 1.5)
    row[at.ROUGHNESS_TO_SCALE] = _log_ratio(now.roughness, now.scale)
    row[at.SCALE_TO_SPEED] = _log_ratio(now.scale, speed)


@compiled(inline="always")
def _tangential_inputs(row: Floats, now: Any, spans: Array, channel: int, speed: float) -> None:
    """How the channel's point has been speeding up or slowing down, along its direction of travel."""
    latest = spans[channel, 0]
    square_speed = 0.0
    for other in group_of(channel, len(spans)):
        square_speed += spans[other, 0] ** 2
    latest_speed = sqrt(square_speed) + TINY
    row[at.DIRECTION_COSINE] = now.sign * latest / latest_speed
    for i in range(ACCELERATIONS):
        tangential = 0.0
        for other in group_of(channel, len(spans)):
            tangential += spans[other, 1 + i] * spans[other, 0] / latest_speed
        row[at.TANGENTIAL_BY_ROUGHNESS + i] = _squash(tangential * abs(latest) / latest_speed / now.roughness)
        if i < at.TANGENTIAL_BY_SPEED_COUNT:
            row[at.TANGENTIAL_BY_SPEED + i] = _squash(3 * tangential / speed)
        # The jerk is the difference of the two newest accelerations.
        if i == 0:
            now.tangential_jerk = tangential * latest / latest_speed
        elif i == 1:
            now.tangential_jerk -= tangential * latest / latest_speed


@compiled(inline="always")
def _usual_inputs(row: Floats, now: Any, usual: Any, position: float) -> None:
    offset = 0.0
    row[at.SCALE_TO_USUAL] = 0.0
    row[at.ROUGHNESS_TO_USUAL] = 0.0
    if usual.moments > 0:
        offset = now.sign * (position - usual.position)
        row[at.SCALE_TO_USUAL] = _log_ratio(now.scale, sqrt(usual.velocity_power))
        row[at.ROUGHNESS_TO_USUAL] = _log_ratio(now.roughness, sqrt(usual.roughness_power))
    row[at.OFFSET_BY_SPREAD] = _squash(offset / (sqrt(usual.position_variance) + TINY))
    row[at.OFFSET_BY_SCALE] = _squash(offset / now.scale)
    row[at.EXPERIENCE] = log(1 + min(usual.examples, _REGRESSION_MEMORY)) / 3 - 1
    for i, h in enumerate(_SHOWN_KNOTS):
        row[at.PAST_ERRORS + 2 * i] = 2 * _log_ratio(usual.autoregression_error[h], usual.velocity_error[h])
        row[at.PAST_ERRORS + 2 * i + 1] = _log_ratio(usual.velocity_error[h], usual.hold_error[h])
    for lag in range(1, ACCELERATIONS):
        correlation = usual.autocovariance[lag] / (usual.autocovariance[0] + TINY)
        row[at.AUTOCORRELATIONS + lag - 1] = 2 * _squash(correlation)
    for lag in range(1, _FINE_CHANGES):
        correlation = usual.fine_autocovariance[lag] / (usual.fine_autocovariance[0] + TINY)
        row[at.FINE_AUTOCORRELATIONS + lag - 1] = 2 * _squash(correlation)
    row[at.JERK_TO_ACCELERATION] = _log_ratio(usual.jerk_power, usual.autocovariance[0])
    row[at.JERK_EVENNESS] = 3 * _log_ratio(usual.jerk_size**2, usual.jerk_power)
    row[at.TANGENTIAL_TO_JERK] = 3 * _log_ratio(usual.tangential_jerk_power, usual.jerk_power)
    row[at.FINE_TO_JERK] = _log_ratio(usual.fine_autocovariance[0], usual.jerk_power)


@compiled()
def _describe_path(
    path: Array, is_goal: bool, scales: Array, position: Array, usuals: Records, moment: Records, inputs: Floats
) -> None:
    path_span_s = _PATH_S[_PATH_SPEED_TO] - _PATH_S[_PATH_SPEED_FROM]
    for c in range(len(position)):
        now = moment[c]
        usual = usuals[c]
        row = inputs[c]

        square_distance = 0.0
        square_path_speed = 0.0
        closing = 0.0  # The speed towards the path, times the distance.
        for other in group_of(c, len(position)):
            apart = path[_NOW, other] - position[other]
            square_distance += apart**2
            closing += apart * moment[other].changes[0]
            square_path_speed += (path[_PATH_SPEED_TO, other] - path[_PATH_SPEED_FROM, other]) ** 2 / path_span_s**2
        distance = sqrt(square_distance) + TINY
        speed = sqrt(scales[c, SPEED] ** 2 + square_path_speed)
        error = path[_NOW, c] - position[c]
        rms_error = sqrt(usual.path_error_power)
        per_unit = now.sign / sqrt(now.scale**2 + 0.1 * speed**2)

        for h in range(KNOTS):
            now.bases[PATH, h] = (path[_NOW + 1 + h, c] - path[_NOW, c]) / HORIZONS_S[h]
            now.bases[PULL, h] = error / sqrt(1 + (distance / speed) ** 2 / 4)  # A far goal pulls no harder.

        for i in range(len(_PATH_STRETCH_ENDS) - 1):
            start = _PATH_STRETCH_ENDS[i]
            end = _PATH_STRETCH_ENDS[i + 1]
            travel = path[end, c] - path[start, c]
            row[at.PATH_VELOCITIES + i] = _squash(per_unit * travel / (_PATH_S[end] - _PATH_S[start]))
        row[at.IS_PATH] = not is_goal
        row[at.IS_GOAL] = is_goal
        row[at.NEAR_ERROR] = _squash(4 * per_unit * error)
        row[at.USUAL_ERROR] = _squash(4 * per_unit * usual.path_error)
        row[at.RMS_ERROR] = _squash(4 * abs(per_unit) * rms_error)
        row[at.DISTANCE_TO_SPEED] = _log_ratio(distance, 0.3 * speed)
        row[at.ERROR_COSINE] = now.sign * error / distance
        row[at.CLOSING_SPEED] = _squash(closing / distance / speed)
        row[at.SCALE_TO_GUIDED_SPEED] = _log_ratio(now.scale, speed)
        row[at.PATH_CORRELATION] = usual.path_covariance / (sqrt(usual.path_power * usual.guided_velocity_power) + TINY)
        row[at.PATH_TO_HAND_POWER] = _log_ratio(usual.path_power, usual.guided_velocity_power) / 2
        row[at.GUIDED_EXPERIENCE] = min(usual.guided_moments / _PATH_MEMORY, 1.0)
        row[at.ERROR_BY_RMS] = _squash(error * now.sign / (rms_error + TINY))
        row[at.FAR_ERROR] = _squash(per_unit * error)
        row[at.PATH_TO_HAND_SPEED] = _log_ratio(sqrt(square_path_speed), scales[c, SPEED]) / 2


@compiled()
def _keep(moment: Records, position: Array, path: Array, guided: bool, usuals: Records, kept: Records) -> None:
    for c in range(len(moment)):
        kept[c] = moment[c]
        now = moment[c]
        usual = usuals[c]
        usual.moments += 1

        share = 1 / min(usual.moments, _SIZE_MEMORY)
        usual.position += (position[c] - usual.position) * share
        usual.position_variance += ((position[c] - usual.position) ** 2 - usual.position_variance) * share
        usual.velocity_power += (now.scale**2 - usual.velocity_power) * share
        usual.roughness_power += (now.roughness**2 - usual.roughness_power) * share

        share = 1 / min(usual.moments, _SHAPE_MEMORY)
        weight = 1 / (now.roughness**2 + usual.roughness_power)
        for lag in range(ACCELERATIONS):
            product = weight * now.accelerations[0] * now.accelerations[lag]
            usual.autocovariance[lag] += (product - usual.autocovariance[lag]) * share
        for lag in range(_FINE_CHANGES):
            product = weight * now.changes[1] * now.changes[1 + lag]
            usual.fine_autocovariance[lag] += (product - usual.fine_autocovariance[lag]) * share
        square_jerk = weight * (now.accelerations[0] - now.accelerations[1]) ** 2
        usual.jerk_power += (square_jerk - usual.jerk_power) * share
        usual.jerk_size += (sqrt(square_jerk) - usual.jerk_size) * share
        usual.tangential_jerk_power += (weight * now.tangential_jerk**2 - usual.tangential_jerk_power) * share

        if guided:
            usual.guided_moments += 1
            share = 1 / min(usual.guided_moments, _PATH_MEMORY)
            velocity = now.changes[0]
            error = path[_NOW, c] - position[c]
            path_velocity = (path[_NOW, c] - path[_NOW - 1, c]) / -_PATH_S[_NOW - 1]
            if path[0, c] == path[-1, c]:  # A goal has no velocity, so measure whether the hand heads for it.
                path_velocity = error
            usual.path_error += (error - usual.path_error) * share
            usual.path_error_power += (error**2 - usual.path_error_power) * share
            usual.path_covariance += (path_velocity * velocity - usual.path_covariance) * share
            usual.path_power += (path_velocity**2 - usual.path_power) * share
            usual.guided_velocity_power += (velocity**2 - usual.guided_velocity_power) * share


@compiled()
def _make_example(
    outcome: Array, kept: Records, usuals: Records, future: Array, features: Array, targets: Array, weights: Array
) -> int:
    """Makes the autoregression's example of a kept moment and the positions after it. Returns the count so far."""
    for c in range(len(kept)):
        then = kept[c]
        usual = usuals[c]
        usual.examples += 1
        for k in range(SEGMENTS):
            features[c, k] = then.changes[k]
        mean_square_error = 0.0
        for h in range(KNOTS):
            future[c, h] = (outcome[1 + h, c] - outcome[0, c]) / HORIZONS_S[h]
            targets[c, h] = future[c, h] - _fading(then.bases[LATEST, h], h)
            mean_square_error += (future[c, h] - then.bases[AUTOREGRESSION, h]) ** 2 / KNOTS

        # Rough moments count less, and a jump that nothing foretold counts little.
        variance = then.roughness**2 + 2 * usual.roughness_power + 0.05 * mean_square_error + 1e-6 * then.scale**2
        weight = 2 / variance if then.scale > AT_REST else 0.0
        weights[c] = weight

        share = 1 / min(usual.examples, _ERROR_MEMORY)
        for h in range(KNOTS):
            error = future[c, h] - then.bases[AUTOREGRESSION, h]
            usual.autoregression_error[h] += (weight * error**2 - usual.autoregression_error[h]) * share
            usual.velocity_error[h] += (weight * targets[c, h] ** 2 - usual.velocity_error[h]) * share
            usual.hold_error[h] += (weight * future[c, h] ** 2 - usual.hold_error[h]) * share
    return int(usuals[0].examples)
