"""Signals, for a process that drives a motor or has a file to finish."""

import _thread
import ctypes
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache

_CTRL_CLOSE_EVENT = 2  # Those below it are Ctrl+C and Ctrl+Break, and those above are logging off and shutting down.
_GRACE_S = 4.5  # Windows allows five seconds.


def quit_on_signals(handler: Callable[[int, object], None]) -> None:
    """Calls `handler` on any signal that asks the process to end, and ignores Ctrl+Z."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)
    # Ctrl+Z would freeze the last force on. Ignored here, it freezes only the client, whose silence cuts force.
    if hasattr(signal, "SIGTSTP"):
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    terminate_on_console_close()


@cache  # Once, and the callback must outlive this call.
def terminate_on_console_close() -> object:
    """On Windows, a terminal that closes then acts as SIGTERM, which must have a handler of ours."""
    if sys.platform != "win32":
        return None
    callback = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(on_console_event)
    ctypes.windll.kernel32.SetConsoleCtrlHandler(callback, True)
    return callback


def on_console_event(event: int) -> bool:
    """Windows calls this in a new thread, and kills the process once it returns. So it waits for an orderly end."""
    if event < _CTRL_CLOSE_EVENT:
        return False  # Python makes a signal of it.
    _thread.interrupt_main(signal.SIGTERM)
    threading.main_thread().join(_GRACE_S)
    return True
