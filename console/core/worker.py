"""Work that is handed to other processes. This module is light, so that they start quickly."""

import os
import signal
from concurrent.futures import CancelledError, ProcessPoolExecutor
from functools import cache
from pkgutil import resolve_name
from typing import Any

from console.core.loading import for_good
from console.core.process import CONTEXT, allow_children, end_with_parent

DONE, CANCELLED = range(2)  # Places on the board that the two ends share.
_board: Any = None


def pool(workers: int = 1, board: Any = None) -> ProcessPoolExecutor:
    """Fresh processes of low priority, which end when this one does. Only `call` needs a board."""
    allow_children()
    return ProcessPoolExecutor(workers, CONTEXT, _begin, (board,))


def _begin(board: Any) -> None:
    global _board
    _board = board
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches us too, but it is for the parent to act on.
    if hasattr(os, "nice"):
        os.nice(10)  # The loop and the window come first.
    end_with_parent()


def call(function: str, *arguments: Any) -> Any:
    return _found(function)(*arguments, _report)


def load(function: str) -> None:
    _found(function)


@cache
def _found(function: str) -> Any:
    with for_good():
        return resolve_name(function)


def _report(share: float) -> None:
    _board[DONE] = share
    if _board[CANCELLED]:
        raise CancelledError
