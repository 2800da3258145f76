"""Runs the window's slow work in another process, so that it keeps drawing and its heartbeat goes on."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from console.core import worker
from console.core.errors import InputError
from console.ui.widgets import Say

_POLL_MS = 15


@dataclass
class Job:
    """A call in the other process."""

    function: str  # As "module:name". It is given the arguments, and then a progress callback.
    arguments: tuple[Any, ...]
    ended: Callable[[Future[Any]], None] | None  # None once nobody wants its outcome.


def result_of(future: Future[Any]) -> Any:
    """What a job returned. Raises what it raised, or InputError if its process died."""
    try:
        return future.result()
    except BrokenExecutor as error:
        raise InputError("the process that was doing it died, perhaps for lack of memory") from error


class JobRunner(QObject):
    """Runs jobs in order, in one process. That stays, so only the first job pays for starting and importing."""

    advanced = Signal(float)  # The share of the running job that is done.

    def __init__(self) -> None:
        super().__init__()
        self._pool: ProcessPoolExecutor | None = None
        self._status = worker.shared_status()
        self._jobs: deque[Job] = deque()
        self._running: Future[Any] | None = None  # Of the first job.
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        """Whether an outcome is still to come."""
        return any(job.ended for job in self._jobs)

    def preload(self, function: str) -> None:
        """Import a function now, ahead of its first call."""
        self._send(worker.load, function)

    def add(self, job: Job) -> None:
        """Run a job after those already added."""
        self._jobs.append(job)
        self._start_next()

    def submit(self, function: str, *arguments: Any, then: Callable[[Any], object], failed: Say) -> None:
        """Add a job. `then` is given its result, or `failed` the cause of its failure."""

        def ended(future: Future[Any]) -> None:
            try:
                result = result_of(future)
            except InputError as error:
                failed(str(error))
            except Exception as error:
                failed(f"{type(error).__name__}: {error}")
            else:
                then(result)

        self.add(Job(function, arguments, ended))

    def replace(self, function: str, *arguments: Any, then: Callable[[Any], object], failed: Say) -> None:
        """Like `submit`, but in place of all earlier jobs."""
        self.cancel()
        self.submit(function, *arguments, then=then, failed=failed)

    def interrupt(self) -> None:
        """Ask the running job to end at its next report of progress, where it raises CancelledError."""
        self._status.cancelled = True

    def cancel(self) -> None:
        """Interrupt the running job and drop the others. None of them reports its outcome."""
        self.interrupt()
        if self._running is not None:
            running = self._jobs[0]
            running.ended = None
            self._jobs = deque([running])

    def close(self) -> None:
        """Cancel everything and let the process go, without waiting for it."""
        self.cancel()
        self._timer.stop()
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)

    def _send(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            if self._pool is not None:
                return self._pool.submit(function, *arguments)
        except BrokenExecutor:
            pass
        self._pool = worker.pool(status=self._status)
        return self._pool.submit(function, *arguments)

    def _start_next(self) -> None:
        """One at a time, since they all report their progress in the same place."""
        if not self._jobs:
            self._timer.stop()
        elif self._running is None:
            job = self._jobs[0]
            self._status.share_done = 0.0
            self._status.cancelled = False
            self._running = self._send(worker.call, job.function, *job.arguments)
            self._timer.start()

    def _poll(self) -> None:
        future = self._running
        if future is None:
            return
        if not future.done():
            if not self._status.cancelled:
                self.advanced.emit(self._status.share_done)
            return
        job = self._jobs.popleft()
        self._running = None
        self._start_next()  # First, since a callback may open a dialog and stay in it.
        if job.ended is not None:
            job.ended(future)
