"""Real time at 1 kHz."""

import ctypes
import os
import platform
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from console.core.tick import RATE_HZ, TICK_S

_SPIN_S = 0.00012  # Sleep is not exact, so the last of each wait is spent awake.
_PRIORITY = 20
_TURN_NS = 300_000
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # Python has no name for this call.
_WINDOW_NICENESS = 10
REAL_TIME = "real-time"


def ticks() -> Iterator[tuple[int, float, int]]:
    """Waits for each tick, and yields its number, its lateness, and how many were skipped before it.

    After a stall it goes straight to the newest tick that is due. It never catches up in a burst.
    """
    now = time.perf_counter
    sleep = time.sleep
    start_s = now()
    tick = 0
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
    """Ask for prompt scheduling of this thread. Returns what was granted, for the recording."""
    if sys.platform == "win32":
        this_thread = ctypes.c_void_p(-2)
        time_critical = 15
        return "high" if ctypes.windll.kernel32.SetThreadPriority(this_thread, time_critical) else "normal"
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(_PRIORITY))
            return REAL_TIME
        # Anyone may ask for short turns, which since Linux 6.12 also come sooner.
        if call := _SCHED_SETATTR.get(platform.machine()):
            attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, os.nice(0), 0, _TURN_NS, 0, 0)
            ctypes.CDLL(None).syscall(call, 0, attributes, 0)
    return "normal"


def give_way() -> None:
    """For the window's process, when the loop has no priority of its own. Linux sets this a thread at a time."""
    if sys.platform == "linux":
        for thread in os.listdir("/proc/self/task"):
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, int(thread), _WINDOW_NICENESS)


def lower_priority() -> None:
    """For slow work between runs, which must not starve the window."""
    if sys.platform == "linux" and os.sched_getscheduler(0) != os.SCHED_OTHER:
        os.sched_setscheduler(0, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
