"""The console's own latency: from an input to the end of painting the first frame that has it."""

from collections.abc import Sequence

import numpy as np

from console.core.tick import TICK_S

_FEWEST = 5
_FROZEN_S = 0.4  # The robot then holds and takes no input. That time is told by itself.


def latency_ms(
    frames: Sequence[tuple[float, float]], inputs: Sequence[tuple[float, float]] | None = None
) -> tuple[float, float] | None:
    """The median and the 95th percentile, if there is enough to go on. All times are in seconds, on one clock.

    A frame is the time of the newest tick in it, and the time when it had been painted. An input is the time when it
    was made, and the time when the loop was given it. With none, the loop read the device itself, on every tick.
    """
    if len(frames) < _FEWEST:
        return None
    ticks_s, painted_s = np.array(frames).T
    if inputs is None:
        made_s = given_s = np.arange(ticks_s[0] + TICK_S / 2, ticks_s[-1], TICK_S)
    else:
        made_s, given_s = np.array(inputs).reshape(-1, 2).T
    first = np.searchsorted(ticks_s, given_s)
    seen = first < len(frames)
    for frozen in np.flatnonzero(np.diff(painted_s) > _FROZEN_S):
        seen &= (made_s < ticks_s[frozen]) | (made_s > painted_s[frozen + 1])
    if seen.sum() < _FEWEST:
        return None
    middle, high = 1000 * np.percentile(painted_s[first[seen]] - made_s[seen], [50, 95])
    return round(float(middle), 1), round(float(high), 1)
