"""Corrects the prior for this hand, weighs it against simpler forecasts, and keeps its interval honest."""

from math import exp, log, sqrt

import numpy as np

from predictors.base import Array
from predictors.compiling import compiled
from predictors.hybrid.features import AUTOREGRESSION, LATEST, PATH, PULL, SLOTS, TURNS, Records
from predictors.hybrid.prior import WIDTHS, Floats
from predictors.hybrid.regression import Regression
from predictors.window import GROUP, KNOTS, TINY

# The rivals: the corrected prior, the prior, the online autoregression, constant velocity, and a hold.
_FAVOUR = np.array([1.0, 0.7, 0.03, 0.03, 0.03])
_FIRST_TRUST = np.array([0.0, 1.0, 0.0, 0.0, 0.0])
_RIVALS = len(_FAVOUR)
_HIDDEN = WIDTHS[-1]
_MIDDLE = 7
_COMPARED = np.array([3, 7, 10, 15])  # Knots.
_MOTION = TURNS + 5
_GUIDES = 2
_NEIGHBOURS = 4 * (GROUP - 1)
_RIDGE = np.repeat([800.0, 800.0, 800.0, 300.0, 2000.0], [_HIDDEN, _MOTION, _GUIDES, 2 * len(_COMPARED), _NEIGHBOURS])
_SOLVE_EVERY, _MEMORY, _SCORE_MEMORY = 32, 4000, 400  # Lessons.
_BLIND = 6  # The first lessons, when no rival has seen enough. Their large misses would drown the rest.
_OUTLIER = 16.0  # The most that a lesson counts for, in the prior's mean squared errors.
_KEENEST = 40.0  # At most, a rival with 10% more squared error is trusted 1.1 ** -40 times as much.
_USUAL_SCATTER, _DOUBTED = 0.8, 4  # Less scatter narrows the interval, once there are more lessons than this.
_MISSED = 0.05
_SIGMAS = 1.96
_WIDENING = 0.03

_CALL = np.dtype(
    [
        ("features", "f8", len(_RIDGE)),
        ("rivals", "f8", (_RIVALS, KNOTS)),
        ("deviation", "f8", KNOTS),  # The prior's.
        ("told", "f8", (2, KNOTS)),  # The mean and deviation that were given out.
    ]
)
_RECORD = np.dtype(
    [
        ("lessons", "f8"),
        ("variance", "f8"),
        ("misses", "f8", (_RIVALS, KNOTS)),
        ("trust", "f8", (_RIVALS, KNOTS)),  # Less the first.
        ("scatter", "f8", KNOTS),  # Mean squared error, in the prior's deviations.
        ("narrowed", "f8", KNOTS),  # The share of the prior's deviation that is plainly not needed.
        ("widened", "f8", KNOTS),  # The deviation's factor, less one.
    ]
)


class ForecastCombiner:
    def __init__(self, channels: int) -> None:
        self._calls = np.zeros((SLOTS + 1, channels), _CALL)
        self._records = np.zeros(channels, _RECORD)
        self._head = Regression(channels, _RIDGE, _MEMORY, 0.5)
        self.adaptation = [self._records, *self._head.adaptation]

    def decide(self, moment: Records, hidden: Floats, velocity: Array, rates: Array, slot: int) -> None:
        """Turns the prior's `rates` into the final ones. Slot -1 is never learnt from. `velocity` may be NaN."""
        _decide(moment, hidden, velocity, self._head.coefficients, self._records, self._calls, slot, rates)

    def learn(self, slot: int, future: Array) -> None:
        lessons = _score(self._calls[slot], future, self._records, *self._head.example)
        self._head.learn(solve=lessons % _SOLVE_EVERY == _SOLVE_EVERY // 2 + 1)


@compiled(fastmath={"reassoc", "contract", "arcp"})
def _decide(
    moment: Records,
    hidden: Floats,
    velocity: Array,
    coefficients: Array,
    records: Records,
    calls: Records,
    slot: int,
    rates: Array,
) -> None:
    for c in range(len(moment)):
        now = moment[c]
        call = calls[slot, c]
        record = records[c]
        features = calls[slot, c].features
        at = _HIDDEN
        for i in range(_MOTION):
            features[at + i] = now.turns[i] if i < TURNS else now.changes[i - TURNS] / (4 if i == TURNS else 1)
        at += _MOTION + _GUIDES
        features[at - 2] = now.bases[PATH, -1] / 4
        features[at - 1] = now.bases[PULL, -1]
        for h in _COMPARED:
            features[at] = rates[0, c, h] - now.bases[LATEST, h]
            features[at + 1] = rates[0, c, h] - now.bases[AUTOREGRESSION, h]
            at = at + 2
        for turn in range(1, GROUP):
            other = c - c % GROUP + (c + turn) % GROUP
            for i in range(4):
                there = moment[min(other, len(moment) - 1)]
                features[at] = (there.turns[i - 1] if i else there.changes[0] / 4) * (other < len(moment))
                at = at + 1
        # Features and corrections are in the prior's deviations, and bounded, so no correction can run away.
        unit = 1 / rates[1, c, _MIDDLE]
        for i in range(_HIDDEN):
            features[i] = now.sign * hidden[c, i]
        for i in range(_HIDDEN, len(features)):
            features[i] *= unit / sqrt(1 + (features[i] * unit) ** 2 / 36)
        for h in range(KNOTS):
            call.rivals[0, h] = 0.0
        for i in range(len(features)):
            for h in range(KNOTS):
                call.rivals[0, h] += features[i] * coefficients[c, i, h]
        for h in range(KNOTS):
            prior = rates[0, c, h]
            deviation = rates[1, c, h]
            # A hand at rest stays at rest, however unsure the prior is of what it will do next.
            call.rivals[0, h] = prior + min(max(call.rivals[0, h], -3.0), 3.0) * min(deviation, 3 * now.scale)
            call.rivals[1, h] = prior
            call.rivals[2, h] = now.bases[AUTOREGRESSION, h]
            call.deviation[h] = deviation
            call.rivals[3, h] = velocity[c] if np.isfinite(velocity[c]) else now.bases[LATEST, h]
            mean = 0.0
            for i in range(_RIVALS - 1):
                mean += (_FIRST_TRUST[i] + record.trust[i, h]) * call.rivals[i, h]
            rates[0, c, h] = call.told[0, h] = mean
            rates[1, c, h] = call.told[1, h] = deviation * (1 - record.narrowed[h]) * (1 + record.widened[h])


@compiled()
def _score(calls: Records, future: Array, records: Records, features: Array, targets: Array, weights: Array) -> int:
    for c in range(len(calls)):
        call = calls[c]
        record = records[c]
        variance = calls[c].deviation[_MIDDLE] ** 2
        record.lessons += 1
        share = 1 / min(record.lessons, _SCORE_MEMORY)
        scored = share * (record.lessons > _BLIND)
        record.variance += (variance - record.variance) * share
        weights[c] = variance / (0.3 * variance + 0.7 * record.variance) * (variance > (100 * TINY) ** 2)
        for i in range(len(call.features)):
            features[c, i] = call.features[i]
        for h in range(KNOTS):
            targets[c, h] = min(max((future[c, h] - call.rivals[1, h]) / call.deviation[h], -5.0), 5.0)
            # One glitch would otherwise outweigh all the rest, and favour the hold for a long time after it.
            most = _OUTLIER * record.misses[1, h] if record.lessons > 3 * _BLIND else np.inf
            counted = min((most + TINY**2) / ((future[c, h] - call.rivals[1, h]) ** 2 + TINY**2), 1.0)
            for i in range(_RIVALS):
                miss = counted * (future[c, h] - call.rivals[i, h]) ** 2
                record.misses[i, h] += (miss - record.misses[i, h]) * scored
            # Perfect rest says nothing of how well the next move will be foreseen.
            strayed = min(((future[c, h] - call.told[0, h]) / call.deviation[h]) ** 2, 9.0)
            strayed = strayed if future[c, -1] else _USUAL_SCATTER
            record.scatter[h] += (strayed - record.scatter[h]) / min(record.lessons, _SCORE_MEMORY / 2)
            if weights[c] > 0:
                missed = abs(future[c, h] - call.told[0, h]) > _SIGMAS * call.told[1, h]
                widened = (1 + record.widened[h]) * exp(_WIDENING * (missed - _MISSED))
                record.widened[h] = min(max(widened, 0.1), 8.0) - 1
    keenness = min(max(records[0].lessons - _BLIND, 0.0) / 6, _KEENEST)
    trust = np.empty(_RIVALS)
    for first in range(0, len(calls), GROUP):
        last = min(first + GROUP, len(calls))
        for h in range(KNOTS):
            for i in range(_RIVALS):
                miss = TINY**2
                for c in range(first, last):
                    miss += records[c].misses[i, h]
                trust[i] = log(_FAVOUR[i]) - keenness * log(miss)
            best = max(trust[0], trust[1], trust[2], trust[3], trust[4])
            total = 0.0
            for i in range(_RIVALS):
                trust[i] = exp(trust[i] - best)
                total += trust[i]
            for c in range(first, last):
                miss = 0.0
                for i in range(_RIVALS):
                    records[c].trust[i, h] = trust[i] / total - _FIRST_TRUST[i]
                    miss += trust[i] / total * records[c].misses[i, h]
                doubted = _DOUBTED / (_DOUBTED + records[c].lessons)
                scatter = doubted + (1 - doubted) * records[c].scatter[h] / _USUAL_SCATTER
                records[c].narrowed[h] = 1 - sqrt(
                    min((miss + TINY**2) / (records[c].misses[1, h] + TINY**2), scatter, 1.0)
                )
    return int(records[0].lessons)
