"""How a simulated person guides a continuous motion by eye. Nothing here knows the delay, or that there is one.

Each function is called once a glance with where the tool was seen, and yields the intended velocity of the tool.
"""

from collections import deque
from collections.abc import Callable, Iterator
from math import exp, sqrt

import numpy as np

from drivers.steps import Array, Follow, Pursue

GLANCE_S = 0.02
_PACE_PER_S = 10.0  # Tolerances a second: the steering law makes speed proportional to the room there is.
_FASTEST_M_S = 0.12
_CAUTION = 4.0  # Standard deviations of unseen error that must fit in the tolerance.
_HEADING_M = 0.03  # An error of heading lasts about this far.
_STEER_M = 0.008  # A correction is spread over this far.
_SPEED_S = 0.06
_STALLED_S = 15.0
_CATCH_UP_PER_S = 4.0
_RELEARN_PER_S = 0.2
_PATH_STEP_M = 0.0005

Seen = Callable[[], Array]


def follow(
    step: Follow, seen: Seen, reaction_s: float, scatter: float, random: np.random.Generator, fastest_m_s: float
) -> Iterator[Array]:
    """The hand's error grows with the distance that it has moved and the eye has not yet checked.

    So it goes on only while that distance is safe. Whether it ever has to stop is up to the display.
    """
    run_m = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(step.path_m, axis=0), axis=1))])
    places_m = np.linspace(0, run_m[-1], int(run_m[-1] / _PATH_STEP_M) + 2)
    path_m = np.column_stack([np.interp(places_m, run_m, column) for column in step.path_m.T])
    safe_m = step.tolerance_m / (_CAUTION * scatter)
    pace_m_s = min(_PACE_PER_S * step.tolerance_m, _FASTEST_M_S, fastest_m_s)
    sights = _delayed(seen, reaction_s)
    corrections_m = np.zeros_like(path_m)  # That which was in force at each place.
    correction_m = np.zeros(3)
    veer = random.normal(0, scatter, 3)
    at = 0
    speed_m_s = 0.0
    place_m = 0.0
    stalled_s = 0.0
    while at < len(path_m) - 1 and stalled_s < _STALLED_S:
        seen_m = next(sights)
        seen_at = int(((path_m[: at + 1] - seen_m) ** 2).sum(axis=1).argmin())
        going = place_m - places_m[seen_at] < safe_m
        stalled_s = 0.0 if going else stalled_s + GLANCE_S
        wanted_m_s = pace_m_s if going else 0.0
        speed_m_s += (wanted_m_s - speed_m_s) * GLANCE_S / _SPEED_S
        place_m += speed_m_s * GLANCE_S
        was = at
        at = min(int(place_m / places_m[1]), len(path_m) - 1)
        moved_m = places_m[at] - places_m[was]
        kept = exp(-moved_m / _HEADING_M)
        veer = kept * veer + random.normal(0, scatter * sqrt(1 - kept**2), 3)
        wanted_m = corrections_m[seen_at] - (seen_m - path_m[seen_at])
        steer_m = (wanted_m - correction_m) * min(moved_m / _STEER_M, 1.0)
        correction_m = correction_m + steer_m
        corrections_m[was + 1 : at + 1] = correction_m
        yield (path_m[at] - path_m[was] + veer * moved_m + steer_m) / GLANCE_S


def pursue(step: Pursue, seen: Seen, reaction_s: float, scatter: float, random: np.random.Generator) -> Iterator[Array]:
    """Matches the target's velocity, closes on it by dead reckoning, and slowly checks that against the display."""
    believed_m = seen()
    velocity_m_s = np.zeros(3)
    veer = np.zeros(3)
    sights = _delayed(seen, reaction_s)
    beliefs = _delayed(lambda: believed_m, reaction_s)
    remembered = round(reaction_s / GLANCE_S) + 2
    targets_m: deque[Array] = deque(maxlen=remembered)  # So the first two are a reaction time old.
    while (target_m := step.target_m()) is not None:
        if not targets_m:
            targets_m.extend(target_m for _ in range(remembered))
        targets_m.append(target_m)
        target_m_s = (targets_m[1] - targets_m[0]) / GLANCE_S
        wanted_m_s = target_m_s + _CATCH_UP_PER_S * (targets_m[1] + target_m_s * reaction_s - believed_m)
        velocity_m_s = velocity_m_s + (wanted_m_s - velocity_m_s) * GLANCE_S / _SPEED_S
        speed_m_s = float(np.linalg.norm(velocity_m_s))
        kept = exp(-speed_m_s * GLANCE_S / _HEADING_M)
        veer = kept * veer + random.normal(0, scatter * sqrt(1 - kept**2), 3)
        believed_m = believed_m + (velocity_m_s + _RELEARN_PER_S * (next(sights) - next(beliefs))) * GLANCE_S
        yield velocity_m_s + veer * speed_m_s


def _delayed(value: Seen, delay_s: float) -> Iterator[Array]:
    recent: deque[Array] = deque(maxlen=round(delay_s / GLANCE_S) + 1)
    while True:
        recent.append(value())
        yield recent[0]
