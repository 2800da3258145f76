"""Corrects the prior for this hand, weighs it against simpler forecasts, and calibrates its interval."""

from math import exp, log, sqrt
from typing import Any

import numpy as np

from predictors.base import Array
from predictors.compiling import compiled
from predictors.hybrid.features import (
    ACCELERATIONS,
    AT_REST,
    AUTOREGRESSION,
    LATEST,
    PATH,
    PULL,
    SLOTS,
    Floats,
    Records,
)
from predictors.hybrid.prior import WIDTHS
from predictors.hybrid.regression import Regression
from predictors.window import DEVIATION, GROUP, KNOTS, MEAN, TINY, group_of

UNSCORED_SLOT = -1  # For a forecast that is never learnt from.

# The candidate forecasts. The last is a hold, whose rate is zero.
_CORRECTED = 0
_PRIOR = 1
_AUTOREGRESSION = 2
_CONSTANT_VELOCITY = 3
_CANDIDATES = 5
_PREFERENCES = np.array([1.0, 0.7, 0.03, 0.03, 0.03])  # Their relative weights, if their errors are equal.
_FIRST_WEIGHTS = np.array([0.0, 1.0, 0.0, 0.0, 0.0])

# The correction's features, in order: the network's last layer, the latest motion, the path's two bases,
# how the prior differs from two simple forecasts, and the motion of the point's other axes.
_HIDDEN = WIDTHS[-1]
_CHANGES = 4
_MOTION = ACCELERATIONS + 1 + _CHANGES
_GUIDES = 2
_COMPARED_KNOTS = np.array([3, 7, 10, 15])
_COMPARISONS = 2 * len(_COMPARED_KNOTS)
_NEIGHBOUR_ACCELERATIONS = 3
_NEIGHBOURS = (GROUP - 1) * (1 + _NEIGHBOUR_ACCELERATIONS)
_RIDGE = np.repeat([800.0, 800.0, 800.0, 300.0, 2000.0], [_HIDDEN, _MOTION, _GUIDES, _COMPARISONS, _NEIGHBOURS])
_BORROWED = 0.5
_VELOCITY_DIVISOR = 4  # Brings a velocity to the size of its changes.
_UNIT_KNOT = 7  # 100 ms.
# Limits in the prior's deviations, so that no correction can run away.
_LARGEST_FEATURE = 6
_LARGEST_TARGET = 5.0
_LARGEST_CORRECTION = 3.0
_LARGEST_SCATTER = 3.0

# Counts of examples, of which there is one every 30 ms.
_SOLVE_EVERY = 32
_SOLVE_AT = 17  # Never on the same tick as the autoregression, which is solved at multiples of 4.
_REGRESSION_MEMORY = 4000
_SCORE_MEMORY = 400
_UNSCORED = 6  # At first no candidate has seen enough, and their large errors would drown the rest.
_SHARPENING = 6  # This many raise the exponent by one.
_SCATTER_PRIOR = 4  # The usual scatter counts for this many.

_OUTLIER = 16.0  # The most that an example counts for, in the prior's mean squared errors.
_LARGEST_EXPONENT = 40.0  # At most, a candidate with 10% more squared error gets 1.1 ** -40 times the weight.
_USUAL_SCATTER = 0.8  # Less than this narrows the interval.
_SIGMAS = 1.96
_OUTSIDE_SHARE = 0.05  # Of a normal distribution, beyond that many deviations.
_WIDENING_RATE = 0.03
_LEAST_WIDTH = 0.1
_MOST_WIDTH = 8.0

# One channel's forecast, kept until its outcome is known.
_FORECAST = np.dtype(
    [
        ("features", "f8", len(_RIDGE)),
        ("candidates", "f8", (_CANDIDATES, KNOTS)),
        ("prior_deviation", "f8", KNOTS),
        ("mean", "f8", KNOTS),  # As it was given out.
        ("deviation", "f8", KNOTS),
    ]
)
# How one channel's forecasts have done. All zeros is the state before any learning.
_SCORES = np.dtype(
    [
        ("examples", "f8"),
        ("usual_variance", "f8"),  # The prior's.
        ("errors", "f8", (_CANDIDATES, KNOTS)),  # Mean squares.
        ("weight_changes", "f8", (_CANDIDATES, KNOTS)),  # From _FIRST_WEIGHTS.
        ("scatter", "f8", KNOTS),  # Mean squared error, in the prior's deviations.
        ("narrowed", "f8", KNOTS),  # The share of the prior's deviation that is plainly not needed.
        ("widened", "f8", KNOTS),  # The deviation's factor, less one.
    ]
)


class ForecastCombiner:
    """At each knot, the rate is Σ wᵢ rateᵢ over the candidates, with wᵢ ∝ preferenceᵢ × (mean squared errorᵢ)⁻ⁿ.

    The exponent n rises with the evidence. After each outcome the deviation is multiplied by exp(0.03 (m − 0.05)),
    where m is 1 if the outcome fell outside 1.96 deviations and otherwise 0. That settles where 5% fall outside.
    """

    def __init__(self, channels: int) -> None:
        self._forecasts = np.zeros((SLOTS + 1, channels), _FORECAST)
        self._scores = np.zeros(channels, _SCORES)
        self._correction = Regression(channels, _RIDGE, _REGRESSION_MEMORY, _BORROWED)
        self.adaptation = [self._scores, *self._correction.adaptation]

    def combine(self, moment: Records, hidden: Floats, velocity: Array, rates: Array, slot: int) -> None:
        """Turns the prior's `rates` into the final ones, and keeps them in `slot`. `velocity` may be NaN."""
        _combine(moment, hidden, velocity, self._correction.coefficients, self._scores, self._forecasts, slot, rates)

    def learn(self, slot: int, future: Array) -> None:
        """Scores the forecast in `slot` against the rates that really followed, (channels, KNOTS)."""
        fit = self._correction
        examples = _score(self._forecasts[slot], future, self._scores, fit.features, fit.targets, fit.weights)
        fit.learn(solve=examples % _SOLVE_EVERY == _SOLVE_AT)


@compiled(inline="always")
def _clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@compiled(fastmath={"reassoc", "contract", "arcp"})  # Not all of fastmath, which would assume that nothing is NaN.
def _combine(
    moment: Records,
    hidden: Floats,
    velocity: Array,
    coefficients: Array,
    scores: Records,
    forecasts: Records,
    slot: int,
    rates: Array,
) -> None:
    for c in range(len(moment)):
        now = moment[c]
        forecast = forecasts[slot, c]
        score = scores[c]
        features = forecast.features
        candidates = forecast.candidates
        _correction_features(features, moment, hidden, rates, c)
        for h in range(KNOTS):
            candidates[_CORRECTED, h] = 0.0
        for i in range(len(features)):
            for h in range(KNOTS):
                candidates[_CORRECTED, h] += features[i] * coefficients[c, i, h]

        for h in range(KNOTS):
            prior = rates[MEAN, c, h]
            deviation = rates[DEVIATION, c, h]
            correction = _clip(candidates[_CORRECTED, h], _LARGEST_CORRECTION)
            # A hand at rest stays at rest, however unsure the prior is of what it will do next.
            candidates[_CORRECTED, h] = prior + correction * min(deviation, 3 * now.scale)
            candidates[_PRIOR, h] = prior
            candidates[_AUTOREGRESSION, h] = now.bases[AUTOREGRESSION, h]
            candidates[_CONSTANT_VELOCITY, h] = velocity[c] if np.isfinite(velocity[c]) else now.bases[LATEST, h]
            mean = 0.0
            for i in range(_CANDIDATES - 1):
                mean += (_FIRST_WEIGHTS[i] + score.weight_changes[i, h]) * candidates[i, h]
            forecast.prior_deviation[h] = deviation
            forecast.mean[h] = mean
            forecast.deviation[h] = deviation * (1 - score.narrowed[h]) * (1 + score.widened[h])
            rates[MEAN, c, h] = mean
            rates[DEVIATION, c, h] = forecast.deviation[h]


@compiled(inline="always")
def _correction_features(features: Array, moment: Records, hidden: Floats, rates: Array, c: int) -> None:
    now = moment[c]
    for i in range(_HIDDEN):
        features[i] = now.sign * hidden[c, i]
    at = _HIDDEN

    for i in range(ACCELERATIONS):
        features[at + i] = now.accelerations[i]
    at += ACCELERATIONS
    features[at] = now.changes[0] / _VELOCITY_DIVISOR
    for i in range(1, 1 + _CHANGES):
        features[at + i] = now.changes[i]
    at += 1 + _CHANGES

    features[at] = now.bases[PATH, -1] / _VELOCITY_DIVISOR
    features[at + 1] = now.bases[PULL, -1]
    at += _GUIDES

    for h in _COMPARED_KNOTS:
        features[at] = rates[MEAN, c, h] - now.bases[LATEST, h]
        features[at + 1] = rates[MEAN, c, h] - now.bases[AUTOREGRESSION, h]
        at += 2

    for step in range(1, GROUP):
        other = c - c % GROUP + (c + step) % GROUP
        exists = other < len(moment)
        features[at] = moment[other].changes[0] / _VELOCITY_DIVISOR if exists else 0.0
        for i in range(_NEIGHBOUR_ACCELERATIONS):
            features[at + 1 + i] = moment[other].accelerations[i] if exists else 0.0
        at += 1 + _NEIGHBOUR_ACCELERATIONS

    per_deviation = 1 / rates[DEVIATION, c, _UNIT_KNOT]
    for i in range(_HIDDEN, len(features)):
        features[i] *= per_deviation / sqrt(1 + (features[i] * per_deviation) ** 2 / _LARGEST_FEATURE**2)


@compiled()
def _score(forecasts: Records, future: Array, scores: Records, features: Array, targets: Array, weights: Array) -> int:
    """Updates the scores, and makes the correction's example. Returns the count of examples so far."""
    channels = len(forecasts)
    for c in range(channels):
        forecast = forecasts[c]
        score = scores[c]
        score.examples += 1
        share = 1 / min(score.examples, _SCORE_MEMORY)
        variance = forecast.prior_deviation[_UNIT_KNOT] ** 2
        score.usual_variance += (variance - score.usual_variance) * share
        moving = variance > AT_REST**2
        # Fast stretches count for more, since most of the RMS error comes from them.
        weights[c] = variance / (0.3 * variance + 0.7 * score.usual_variance) if moving else 0.0
        for i in range(len(forecast.features)):
            features[c, i] = forecast.features[i]
        at_rest = future[c, -1] == 0
        for h in range(KNOTS):
            prior_error = future[c, h] - forecast.candidates[_PRIOR, h]
            targets[c, h] = _clip(prior_error / forecast.prior_deviation[h], _LARGEST_TARGET)
            if score.examples > _UNSCORED:
                _score_candidates(score, forecast, h, future[c, h], share)
            _score_interval(score, forecast, h, future[c, h], moving, at_rest)

    exponent = min(max(scores[0].examples - _UNSCORED, 0.0) / _SHARPENING, _LARGEST_EXPONENT)
    mix = np.empty(_CANDIDATES)
    for first in range(0, channels, GROUP):
        for h in range(KNOTS):
            _weigh_candidates(mix, scores, first, h, exponent)
            for c in group_of(first, channels):
                _adopt(scores[c], mix, h)
    return int(scores[0].examples)


@compiled(inline="always")
def _score_candidates(score: Any, forecast: Any, h: int, outcome: float, share: float) -> None:
    counted = 1.0
    # One glitch would otherwise outweigh all the rest, and favour the hold for a long time after it.
    if score.examples > 3 * _UNSCORED:
        largest = _OUTLIER * score.errors[_PRIOR, h]
        prior_error = outcome - forecast.candidates[_PRIOR, h]
        counted = min((largest + TINY**2) / (prior_error**2 + TINY**2), 1.0)
    for i in range(_CANDIDATES):
        square_error = counted * (outcome - forecast.candidates[i, h]) ** 2
        score.errors[i, h] += (square_error - score.errors[i, h]) * share


@compiled(inline="always")
def _score_interval(score: Any, forecast: Any, h: int, outcome: float, moving: bool, at_rest: bool) -> None:
    error = outcome - forecast.mean[h]
    scatter = min((error / forecast.prior_deviation[h]) ** 2, _LARGEST_SCATTER**2)
    if at_rest:  # Perfect rest says nothing of how well the next move will be foreseen.
        scatter = _USUAL_SCATTER
    score.scatter[h] += (scatter - score.scatter[h]) / min(score.examples, _SCORE_MEMORY / 2)
    if moving:
        outside = 1.0 if abs(error) > _SIGMAS * forecast.deviation[h] else 0.0
        width = (1 + score.widened[h]) * exp(_WIDENING_RATE * (outside - _OUTSIDE_SHARE))
        score.widened[h] = min(max(width, _LEAST_WIDTH), _MOST_WIDTH) - 1


@compiled(inline="always")
def _weigh_candidates(mix: Array, scores: Records, first: int, h: int, exponent: float) -> None:
    """Sets the weights for the group of channels from `first`. It works in logarithms, or the powers would overflow."""
    largest = -np.inf
    for i in range(_CANDIDATES):
        square_error = TINY**2
        for c in group_of(first, len(scores)):
            square_error += scores[c].errors[i, h]
        mix[i] = log(_PREFERENCES[i]) - exponent * log(square_error)
        largest = max(largest, mix[i])
    total = 0.0
    for i in range(_CANDIDATES):
        mix[i] = exp(mix[i] - largest)
        total += mix[i]
    for i in range(_CANDIDATES):
        mix[i] /= total


@compiled(inline="always")
def _adopt(score: Any, mix: Array, h: int) -> None:
    """Takes these weights for one channel, and narrows its interval by as much as they beat the prior."""
    square_error = 0.0
    for i in range(_CANDIDATES):
        score.weight_changes[i, h] = mix[i] - _FIRST_WEIGHTS[i]
        square_error += mix[i] * score.errors[i, h]
    relative_error = (square_error + TINY**2) / (score.errors[_PRIOR, h] + TINY**2)
    prior_share = _SCATTER_PRIOR / (_SCATTER_PRIOR + score.examples)
    relative_scatter = prior_share + (1 - prior_share) * score.scatter[h] / _USUAL_SCATTER
    score.narrowed[h] = 1 - sqrt(min(relative_error, relative_scatter, 1.0))
