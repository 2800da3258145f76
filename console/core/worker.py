"""Work that is handed to other processes. This module is light, so that they start quickly."""

import ctypes
import os
import signal
from concurrent.futures import CancelledError, ProcessPoolExecutor
from functools import cache
from multiprocessing.sharedctypes import RawValue
from pkgutil import resolve_name
from typing import Any

from console.core.loading import for_good
from console.core.process import CONTEXT, allow_children, end_with_parent

_NICENESS = 10  # The loop and the window come first.


class JobStatus(ctypes.Structure):
    """In memory that a pool's owner and its workers share."""

    _fields_ = (("share_done", ctypes.c_double), ("cancelled", ctypes.c_bool))
    share_done: float  # The job writes this...
    cancelled: bool  # ...and the owner this.


_status = JobStatus()  # In a worker, its pool's.


def shared_status() -> JobStatus:
    """A new status, to give to `pool`."""
    return RawValue(JobStatus)


def pool(workers: int = 1, status: JobStatus | None = None) -> ProcessPoolExecutor:
    """Fresh processes of low priority, which end when this one does. Through `status`, a `call` can be followed."""
    allow_children()
    return ProcessPoolExecutor(workers, CONTEXT, _start_worker, (status,))


def call(function: str, *arguments: Any) -> Any:
    """For a worker: call "module:name" with these arguments and a progress callback. The owner need not import it.

    The callback takes the share that is done, and raises CancelledError once the job has been cancelled.
    """
    return _imported(function)(*arguments, _report_progress)


def load(function: str) -> None:
    """For a worker: import "module:name" now, ahead of its first `call`."""
    _imported(function)


def _start_worker(status: JobStatus | None) -> None:
    global _status
    if status is not None:
        _status = status
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches us too, but it is for the parent to act on.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    end_with_parent()


@cache
def _imported(function: str) -> Any:
    with for_good():
        return resolve_name(function)


def _report_progress(share: float) -> None:
    _status.share_done = share
    if _status.cancelled:
        raise CancelledError
