"""Where runs are done: this computer's cores, or a Dask cluster."""

import logging
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any

from console.core import batch, worker
from console.core.errors import InputError
from console.workflows.sweep import job

_CONNECT_S = 10
_WITHOUT_WORKERS_S = 60.0
_LOOK_S = 2.0


class LocalExecutor:
    kind = "local worker"

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or batch.cores()

    def job(self, run: int, request: job.RunRequest) -> batch.Job:
        return batch.Job(run, worker.call, ("console.workflows.sweep.job:run", request))

    def executor(self, workers: int) -> Executor:
        return _Pool(workers)

    def watch(self) -> None:
        pass

    def close(self) -> None:
        pass


class _Pool(Executor):
    """A cancel ends the runs in hand too."""

    def __init__(self, workers: int) -> None:
        self._status = worker.shared_status()
        self._pool = worker.pool(workers, self._status)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        return self._pool.submit(function, *arguments, **named)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._status.cancelled = cancel_futures
        self._pool.shutdown(wait, cancel_futures=cancel_futures)


class DaskExecutor(Executor):
    kind = "Dask worker"

    def __init__(self, address: str, workers: int | None = None) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("a cluster needs Dask: pip install 'farhand[cluster]'") from error
        self._address = address
        self._lost = False
        self._in_hand = set[Any]()
        try:
            self._client: Any = Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"{address}: no Dask scheduler answered: {error}") from error
        try:
            found = self._checked_workers()
        except BaseException:
            self.close()
            raise
        self.workers = workers or found
        self._looked_s = self._manned_s = time.monotonic()

    def _checked_workers(self) -> int:
        try:
            self._client.run_on_scheduler(batch.cores)  # It has to load each job.
        except Exception as error:
            raise InputError(f"{self._address}: the scheduler needs Farhand installed: {error!r}") from error
        found = self._client.run(job.software, on_error="return")
        if not found:
            raise InputError(f"{self._address}: the cluster has no workers")
        for address, software in found.items():
            if software != job.software():
                raise refusal(
                    software if isinstance(software, str) else f"no Farhand that sweeps ({software!r})", address
                )
        return len(found)

    def job(self, run: int, request: job.RunRequest) -> batch.Job:
        return batch.Job(run, job.run, (request._replace(scratch=None),))

    def executor(self, workers: int) -> Executor:
        return self

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        self.watch()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # Files travel with the job on purpose.
            # Wrapped, or Dask would search the arguments for tasks of its own.
            theirs = self._client.submit(partial(function, *arguments, **named), key=None, pure=False)
        self._in_hand.add(theirs)
        ours: Future[Any] = Future()
        theirs.add_done_callback(partial(self._pass_on, ours))
        return ours

    def _pass_on(self, ours: Future[Any], theirs: Any) -> None:
        from distributed import KilledWorker

        try:
            ours.set_result(theirs.result())
        except KilledWorker:
            ours.set_exception(InputError(batch.DIED))
        except BaseException as error:
            if theirs.status == "error":
                ours.set_exception(error)
            else:  # No fault of the run's.
                self._lost = True
        self._in_hand.discard(theirs)

    def watch(self) -> None:
        """Dask itself would wait for ever."""
        now_s = time.monotonic()
        if self._lost or self._client.status != "running":
            raise InputError(f"{self._address}: the cluster was lost, or dropped a run. The sweep can be resumed")
        if now_s - self._looked_s > _LOOK_S:
            self._looked_s = now_s
            with suppress(OSError):
                if self._client.nthreads():
                    self._manned_s = now_s
            if now_s - self._manned_s > _WITHOUT_WORKERS_S:
                raise InputError(f"{self._address}: no workers for {_WITHOUT_WORKERS_S:g} s. The sweep can be resumed")

    def close(self) -> None:
        """The scheduler then drops our jobs. The cluster stays up."""
        log = logging.getLogger("distributed.client")
        log.disabled = True  # It would print a traceback for a lost scheduler, which we have reported.
        try:
            self._client.close()
        finally:
            log.disabled = False


def refusal(software: str, address: str = "") -> InputError:
    which = f"the worker at {address}" if address else "a worker"
    return InputError(f"{which} is refused: it has {software}, and this is {job.software()}")
