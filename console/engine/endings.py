"""Signals, for a process that drives a motor."""

import signal
from collections.abc import Callable


def quit_on_signals(handler: Callable[[int, object], None]) -> None:
    """Ctrl+Z would freeze the last force on. Ignored here, it freezes only the client, whose silence cuts force."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK", "SIGTSTP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN if name == "SIGTSTP" else handler)
