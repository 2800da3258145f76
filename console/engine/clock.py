"""Real time at 1 kHz."""

import os
import sys
import time
from collections.abc import Iterator

from console.tick import RATE_HZ, TICK_S

_SPIN_S = 0.0002  # Sleep is not exact, so the last of each wait is spent awake.
_PRIORITY = 20


def ticks() -> Iterator[tuple[int, float, int]]:
    """Waits for each tick, and yields its number, its lateness, and how many were skipped before it.

    After a stall it goes straight to the newest tick that is due. It never catches up in a burst.
    """
    now, sleep = time.perf_counter, time.sleep
    start_s, tick = now(), 0
    while True:
        due_s = start_s + tick * TICK_S
        if (spare_s := due_s - now() - _SPIN_S) > 0:
            sleep(spare_s)
        while (late_s := now() - due_s) < 0:
            pass
        skipped = int(late_s * RATE_HZ)
        tick += skipped
        yield tick, late_s - skipped * TICK_S, skipped
        tick += 1


def raise_priority() -> str:
    """Ask for real-time scheduling of this thread. Returns what was granted, for the recording."""
    if sys.platform == "linux":
        try:
            os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(_PRIORITY))
        except OSError:
            return "normal"
        return "real-time"
    return "normal"


def lower_priority() -> None:
    """For slow work between runs, which must not starve the window."""
    if sys.platform == "linux" and os.sched_getscheduler(0) != os.SCHED_OTHER:
        os.sched_setscheduler(0, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
