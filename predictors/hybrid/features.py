"""What the prior network reads: the latest motion, the goal or path, and what has been learnt of this hand.

Everything is relative to the motion's own size, and signed so that the channel is moving forwards. So
units, offsets and directions never matter.
"""

from collections import deque
from collections.abc import Iterator
from math import log, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predictors.base import Array
from predictors.compiling import compiled
from predictors.hybrid.regression import Regression
from predictors.window import GROUP, HORIZONS_S, KNOTS, LAGS_S, RECENCY, SEGMENTS, TINY, look, look_back

Records = NDArray[Any]
Inputs = NDArray[np.float32]
HOP_S = 0.03  # Between the moments that are learnt from.
INPUTS = 184
BASES = 6
_GUIDED_FROM = 158  # Among the inputs.
TURNS = 10
_AHEAD_S = np.append(0.0, HORIZONS_S)
_PATH_S = np.concatenate([[-0.6, -0.35, -0.2, -0.1], _AHEAD_S, [0.7, 1.0]])
_NOW = 4  # In _PATH_S.
_PATH_STOPS = np.array([0, 1, 2, 3, 4, 12, 15, 17, 19, 20, 21, 22])
_WATCHED = np.array([1, 3, 7, 10, 15])  # The knots whose past errors the network is shown.
# Each segment's share in each span of 33 ms, and so in each change between spans.
_SPANS = np.diff(np.clip(30 * LAGS_S - np.arange(TURNS + 1)[:, None], 0, 1))
_SPANS = np.vstack([_SPANS[:1], -np.diff(_SPANS, axis=0)])
_FINE = np.array([1, 2, 3, 4])  # The changes within the last 33 ms.
_LONGEST_S = HORIZONS_S.item(-1)
SLOTS = int(_LONGEST_S / HOP_S) + 3  # For the moments that wait for their future.
LONGEST_GAP_S = 0.25  # A future with a longer hole in it is not learnt from.
_MEMORY = 1000  # Hops.

# One channel at one moment. Rates are mean velocities up to each knot.
MOMENT = np.dtype(
    [
        ("changes", "f8", SEGMENTS),  # The latest velocity, then differences between segments'.
        ("turns", "f8", TURNS),  # Changes of velocity between spans of 33 ms, newest first.
        ("along", "f8"),  # The part of the newest jerk that lies along the direction of travel.
        ("sign", "f8"),
        ("scale", "f8"),  # RMS velocity.
        ("roughness", "f8"),  # RMS change of velocity.
        ("doubt", "f8"),  # The unit of the network's deviation.
        ("bases", "f8", (BASES, KNOTS)),  # Rates that the network mixes.
    ]
)
LATEST, AUTOREGRESSION, PATH, PULL = 2, 3, 4, 5  # Among the bases.

# Running means for one channel.
_HABITS = np.dtype(
    [
        *((name, "f8") for name in ("hops", "lessons", "guided", "centre", "spread", "power", "roughness")),
        *((name, "f8") for name in ("offset", "stray", "agreement", "path_power", "guided_power")),
        ("echoes", "f8", TURNS),  # Products of the newest turn with each.
        ("fine_echoes", "f8", 4),
        *((name, "f8") for name in ("jerk", "jerk_size", "along")),
        ("misses", "f8", (3, KNOTS)),  # Squared, of the autoregression, constant velocity, and a hold.
    ]
)


class Features:
    """`describe` sets `inputs` and `moment`. `note` and `learn` keep the habits up to date."""

    def __init__(self, channels: int) -> None:
        self.inputs = np.zeros((channels, INPUTS), np.float32)
        self.moment = np.zeros(channels, MOMENT)
        self.past = np.zeros((channels, 3, SEGMENTS))
        self.scales = np.zeros((channels, 2))
        self.future = np.zeros((channels, KNOTS))
        self.moments = np.zeros((SLOTS, channels), MOMENT)
        self._waiting: deque[tuple[float, int]] = deque()
        self._slot = 0
        self._habits = np.zeros(channels, _HABITS)
        self._regression = Regression(channels, 3.0 + 200 * LAGS_S[:-1], _MEMORY, 0.4)
        self.adaptation = [self._habits, *self._regression.adaptation]
        self._path = np.zeros((len(_PATH_S), channels))
        self._ahead = np.zeros((1 + KNOTS, channels))

    def describe(self, samples: Array, count: int, t_s: float, position: Array, path: Array | None) -> None:
        """A path of one row is a goal."""
        look_back(samples, count, t_s, self.past, self.scales)
        _describe(
            self.past, self.scales, position, self._habits, self._regression.coefficients, self.moment, self.inputs
        )
        if path is not None:
            look(path, len(path), t_s, _PATH_S, self._path)
            _guide(self._path, len(path) == 1, self.scales, position, self._habits, self.moment, self.inputs)

    def note(self, t_s: float, position: Array, guided: bool) -> int:
        """Count the moment just described among the habits, and keep it. Returns its slot in `moments`."""
        self._slot = (self._slot + 1) % SLOTS
        self._waiting.append((t_s, self._slot))
        _note(self.moment, position, self._path, guided, self._habits, self.moments[self._slot])
        return self._slot

    def learn(self, samples: Array, count: int, t_s: float) -> Iterator[int]:
        """Learn from each kept moment whose future is known by now. Yields its slot, with `future` set to its rates."""
        while self._waiting and self._waiting[0][0] <= t_s - _LONGEST_S:
            then_s, slot = self._waiting.popleft()
            if look(samples, count, then_s, _AHEAD_S, self._ahead) < LONGEST_GAP_S:
                lessons = _mark(self._ahead, self.moments[slot], self._habits, self.future, *self._regression.example)
                self._regression.learn(solve=lessons % (4 if lessons < 60 else 16) == 0)
                yield slot


@compiled()
def _squash(value: float) -> float:
    """Nearly the value while it is small, and never past 4."""
    return value / sqrt(1 + value * value / 16)


@compiled()
def _log_ratio(top: float, bottom: float) -> float:
    return _squash(log((top + TINY) / (bottom + TINY)) / 2)


@compiled()
def _describe(
    past: Array, scales: Array, position: Array, habits: Records, coefficients: Array, moment: Records, inputs: Inputs
) -> None:
    channels = len(past)
    spans = np.zeros((channels, 1 + TURNS))
    for c in range(channels):
        for i in range(1 + TURNS):
            for k in range(SEGMENTS):
                spans[c, i] += _SPANS[i, k] * past[c, 0, k]
    latest = spans[:, 0]
    for c in range(channels):
        now = moment[c]
        habit = habits[c]
        velocity = past[c, 0]
        row = inputs[c]
        scale = scales[c, 0]
        speed = scales[c, 1]
        sign = 1.0 if latest[c] >= 0 else -1.0
        first = c - c % GROUP
        last = min(c - c % GROUP + GROUP, channels)
        roughness = heading = 0.0
        now.changes[0] = latest[c]
        for k in range(1, SEGMENTS):
            now.changes[k] = velocity[k - 1] - velocity[k]
            roughness += RECENCY[k] * now.changes[k] ** 2
        for other in range(first, last):
            heading += latest[other] ** 2
        roughness = sqrt(roughness) + TINY
        heading = sqrt(heading) + TINY
        now.sign = sign
        now.scale = scale
        now.roughness = roughness
        now.doubt = sqrt(roughness**2 + 1e-3 * scale**2 + 1e-2 * habit.roughness)
        for h in range(KNOTS):
            rate = latest[c] / (1 + HORIZONS_S[h])

            for k in range(SEGMENTS):
                rate += coefficients[c, k, h] * now.changes[k]
            now.bases[0, h] = 0.3 * sign * scale
            now.bases[1, h] = sign * roughness
            now.bases[LATEST, h] = latest[c]
            now.bases[AUTOREGRESSION, h] = rate
            now.bases[PATH, h] = now.bases[PULL, h] = 0.0
            row[h] = _squash(sign * (rate - latest[c]) / roughness)
        for k in range(SEGMENTS):
            row[16 + k] = _squash(sign * velocity[k] / scale)
            row[40 + k] = past[c, 2, k]
        for k in range(20):
            row[64 + k] = _squash(sign * now.changes[k + 1] / roughness)
        for k in range(16):
            row[100 + k] = _squash(past[c, 1, k] / speed) - 1
        for i in range(TURNS):
            along = 0.0
            for other in range(first, last):
                along += spans[other, 1 + i] * latest[other] / heading
            now.turns[i] = spans[c, 1 + i]
            row[84 + i] = _squash(along * abs(latest[c]) / heading / roughness)
            if i < 6:
                row[94 + i] = _squash(3 * along / speed)
            if i < 2:
                now.along = along * latest[c] / heading - now.along * i
            if i:
                row[133 + i] = 2 * _squash(habit.echoes[i] / (habit.echoes[0] + TINY))
        for i in range(1, len(_FINE)):
            row[142 + i] = 2 * _squash(habit.fine_echoes[i] / (habit.fine_echoes[0] + TINY))
        row[146] = _log_ratio(habit.jerk, habit.echoes[0])
        row[147] = 3 * _log_ratio(habit.jerk_size**2, habit.jerk)
        row[148] = 3 * _log_ratio(habit.along, habit.jerk)
        row[149] = _log_ratio(habit.fine_echoes[0], habit.jerk)
        for i in range(8):
            row[150 + i] = _squash(sign * now.turns[i] / roughness / 1.5)
        row[116] = sign * latest[c] / heading
        row[117] = _log_ratio(roughness, scale)
        row[118] = _log_ratio(scale, speed)
        row[119] = _log_ratio(scale, sqrt(habit.power)) * (habit.hops > 0)
        row[120] = _log_ratio(roughness, sqrt(habit.roughness)) * (habit.hops > 0)
        away = sign * (position[c] - habit.centre) * (habit.hops > 0)
        row[121] = _squash(away / (sqrt(habit.spread) + TINY))
        row[122] = _squash(away / scale)
        row[123] = log(1 + min(habit.lessons, _MEMORY)) / 3 - 1
        for i, h in enumerate(_WATCHED):
            row[124 + 2 * i] = _log_ratio(habit.misses[0, h], habit.misses[1, h]) * 2
            row[125 + 2 * i] = _log_ratio(habit.misses[1, h], habit.misses[2, h])
        for i in range(_GUIDED_FROM, INPUTS):
            row[i] = 0.0


@compiled()
def _guide(
    path: Array, is_goal: bool, scales: Array, position: Array, habits: Records, moment: Records, inputs: Inputs
) -> None:
    for c in range(len(position)):
        now = moment[c]
        habit = habits[c]
        row = inputs[c, _GUIDED_FROM:]
        distance = path_speed = closing = 0.0
        for other in range(c - c % GROUP, min(c - c % GROUP + GROUP, len(position))):
            distance += (path[_NOW, other] - position[other]) ** 2
            closing += (path[_NOW, other] - position[other]) * moment[other].changes[0]
            path_speed += (path[-3, other] - path[2, other]) ** 2 / (_PATH_S[-3] - _PATH_S[2]) ** 2
        distance = sqrt(distance) + TINY
        speed = sqrt(scales[c, 1] ** 2 + path_speed)
        error = path[_NOW, c] - position[c]
        unit = now.sign / sqrt(now.scale**2 + 0.1 * speed**2)
        for h in range(KNOTS):
            now.bases[PATH, h] = (path[_NOW + 1 + h, c] - path[_NOW, c]) / HORIZONS_S[h]
            now.bases[PULL, h] = error / sqrt(1 + (distance / speed) ** 2 / 4)  # A far goal pulls no harder.
        for i in range(len(_PATH_STOPS) - 1):
            a, b = _PATH_STOPS[i], _PATH_STOPS[i + 1]
            row[i] = _squash(unit * (path[b, c] - path[a, c]) / (_PATH_S[b] - _PATH_S[a]))
        row[11] = not is_goal
        row[12] = is_goal
        row[13] = _squash(4 * unit * error)
        row[14] = _squash(4 * unit * habit.offset)
        row[15] = _squash(4 * abs(unit) * sqrt(habit.stray))
        row[16] = _log_ratio(distance, 0.3 * speed)
        row[17] = now.sign * error / distance
        row[18] = _squash(closing / distance / speed)
        row[19] = _log_ratio(now.scale, speed)
        row[20] = habit.agreement / (sqrt(habit.path_power * habit.guided_power) + TINY)
        row[21] = _log_ratio(habit.path_power, habit.guided_power) / 2
        row[22] = min(habit.guided / 100, 1.0)
        row[23] = _squash(error * now.sign / (sqrt(habit.stray) + TINY))
        row[24] = _squash(unit * error)
        row[25] = _log_ratio(sqrt(path_speed), scales[c, 1]) / 2


@compiled()
def _note(moment: Records, position: Array, path: Array, guided: bool, habits: Records, kept: Records) -> None:
    for c in range(len(moment)):
        kept[c] = moment[c]
        now = moment[c]
        habit = habits[c]
        habit.hops += 1
        share = 1 / min(habit.hops, 200)
        habit.centre += (position[c] - habit.centre) * share
        habit.spread += ((position[c] - habit.centre) ** 2 - habit.spread) * share
        habit.power += (now.scale**2 - habit.power) * share
        habit.roughness += (now.roughness**2 - habit.roughness) * share
        weight = 1 / (now.roughness**2 + habit.roughness)
        share = 1 / min(habit.hops, 400)
        for i in range(TURNS):
            habit.echoes[i] += (weight * now.turns[0] * now.turns[i] - habit.echoes[i]) * share
        for i, k in enumerate(_FINE):
            habit.fine_echoes[i] += (weight * now.changes[1] * now.changes[k] - habit.fine_echoes[i]) * share
        jerk = weight * (now.turns[0] - now.turns[1]) ** 2
        habit.jerk += (jerk - habit.jerk) * share
        habit.jerk_size += (sqrt(jerk) - habit.jerk_size) * share
        habit.along += (weight * now.along**2 - habit.along) * share
        if guided:
            habit.guided += 1
            share = 1 / min(habit.guided, 100)
            error = path[_NOW, c] - position[c]
            path_velocity = (path[_NOW, c] - path[_NOW - 1, c]) / -_PATH_S[_NOW - 1]
            if path[0, c] == path[-1, c]:  # A goal. Does the hand head for it?
                path_velocity = error
            habit.offset += (error - habit.offset) * share
            habit.stray += (error**2 - habit.stray) * share
            habit.agreement += (path_velocity * now.changes[0] - habit.agreement) * share
            habit.path_power += (path_velocity**2 - habit.path_power) * share
            habit.guided_power += (now.changes[0] ** 2 - habit.guided_power) * share


@compiled()
def _mark(
    ahead: Array, moment: Records, habits: Records, future: Array, changes: Array, residuals: Array, weights: Array
) -> int:
    """Scores an earlier moment, and weighs it as an example. Returns the number of such lessons so far."""
    for c in range(len(moment)):
        then = moment[c]
        habit = habits[c]
        habit.lessons += 1
        for k in range(SEGMENTS):
            changes[c, k] = then.changes[k]
        for h in range(KNOTS):
            future[c, h] = (ahead[1 + h, c] - ahead[0, c]) / HORIZONS_S[h]
            residuals[c, h] = future[c, h] - then.bases[LATEST, h] / (1 + HORIZONS_S[h])
        # Rough moments count less, and a jump that nothing foretold counts little.
        surprise = 0.0
        for h in range(KNOTS):
            surprise += (future[c, h] - then.bases[AUTOREGRESSION, h]) ** 2 / KNOTS
        variance = then.roughness**2 + 2 * habit.roughness + 0.05 * surprise + 1e-6 * then.scale**2
        weights[c] = 2 / variance if then.scale > 100 * TINY else 0.0
        share = 1 / min(habit.lessons, 150)
        for h in range(KNOTS):
            misses = (future[c, h] - then.bases[AUTOREGRESSION, h], residuals[c, h], future[c, h])
            for i in range(3):
                habit.misses[i, h] += (weights[c] * misses[i] ** 2 - habit.misses[i, h]) * share
    return int(habits[0].lessons)
