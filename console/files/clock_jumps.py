"""A clock that leaps forward, as when it is set or the computer sleeps."""

import numpy as np
from numpy.typing import NDArray

from console.core.wording import counted
from console.files.tables import Values

SHORTEST_S = 1.0  # A shorter pause is not worth a note.
LONGEST_PAUSE_S = 60.0  # A longer step is a leap.
_FEWEST_STEPS = 5
_STANDS_OUT = 20  # Times the usual step.


def long_steps(t_s: Values, over_s: float) -> NDArray[np.intp]:
    """The samples after which the time steps by more than this, and by far more than is usual."""
    steps_s = np.diff(t_s)
    if len(steps_s) < _FEWEST_STEPS or steps_s.max() <= over_s:
        return np.array([], np.intp)
    return np.flatnonzero(steps_s > max(over_s, _STANDS_OUT * float(np.median(steps_s))))


def closed(t_s: Values, leaps: NDArray[np.intp]) -> tuple[Values, list[str]]:
    """The times with a usual step in place of each leap, and a note of that."""
    if not len(leaps):
        return t_s, []
    steps_s = np.diff(t_s)
    longest = leaps[steps_s[leaps].argmax()]
    leap_s = steps_s[longest]
    steps_s[leaps] = np.median(steps_s)
    t_s = np.append(0.0, np.cumsum(steps_s))
    up_to = "up to " if len(leaps) > 1 else ""
    size = f"{up_to}{leap_s:,.1f} s, at {t_s[longest]:.2f} s"
    return t_s, [f"Closed {counted(len(leaps), 'leap')} of the clock ({size})."]
