"""The far end of work that is handed to another process. It is light, so that the process starts quickly."""

import multiprocessing
import os
from concurrent.futures import CancelledError
from pkgutil import resolve_name
from threading import Thread
from typing import Any

DONE, CANCELLED = range(2)  # Places on the board that the two ends share.
_board: Any = None


def begin(board: Any) -> None:
    global _board
    _board = board
    if hasattr(os, "nice"):
        os.nice(10)  # The loop and the window come first.
    Thread(target=end_with_parent, daemon=True).start()


def call(function: str, *arguments: Any) -> Any:
    return resolve_name(function)(*arguments, _report)


def _report(share: float) -> None:
    _board[DONE] = share
    if _board[CANCELLED]:
        raise CancelledError


def end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
