"""Runs many independent jobs on every core, in workers that stay warm. A job that fails does not stop the rest."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from time import process_time
from typing import Any, NamedTuple

from console.core import worker
from console.core.errors import InputError

DIED = "its worker died"
_BEAT_S = 0.2
_MOST_WORKERS_ON_WINDOWS = 61  # It can wait on no more.


class Job(NamedTuple):
    """A call to make in a worker."""

    key: Any  # The caller's own, to know the result by.
    function: Callable[..., Any]  # Of a module, so that it can be sent by name.
    arguments: tuple[Any, ...] = ()


class JobResult(NamedTuple):
    """How a job ended."""

    key: Any
    value: Any = None
    error: str = ""  # Empty if it succeeded.
    cpu_s: float = 0.0


def cores() -> int:
    """How many workers this computer can keep busy."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, _MOST_WORKERS_ON_WINDOWS) if os.name == "nt" else usable


def run(
    take: Callable[[], Job | None],
    workers: int | None = None,
    beat: Callable[[], None] = lambda: None,
    executor: Callable[[int], Executor] = worker.pool,
) -> Generator[JobResult, None, None]:
    """Yields each job's result as it ends.

    `take` is asked whenever a worker is free, so a job may depend on results already yielded. It returns None when
    nothing is ready. `beat` is called several times a second, and may raise to cancel; the jobs in hand then end first.
    `executor` makes a pool of so many workers, at the start and again after a worker has died.
    """
    workers = workers or cores()
    pool = executor(workers)
    running: dict[Future, Job] = {}
    suspects: deque[Job] = deque()  # In hand when a worker died. Each then runs alone, to find the one that killed it.
    try:
        while True:
            alone = bool(suspects)
            if alone:
                job = suspects.popleft()
                running[_submit(pool, job)] = job
            while not alone and len(running) < workers and (taken := take()) is not None:
                running[_submit(pool, taken)] = taken
            if not running:
                return
            ended = _wait_for_any(running, beat)
            if any(map(_worker_died, ended)):
                ended = wait(running).done
                pool.shutdown()
                pool = executor(workers)
            for future in ended:
                job = running.pop(future)
                if _worker_died(future) and not alone:
                    suspects.append(job)
                else:
                    yield _result_of(future)._replace(key=job.key)
            beat()
    finally:
        pool.shutdown(cancel_futures=True)


def each(jobs: list[Job], progress: Callable[[float], None]) -> list[JobResult]:
    """Runs jobs that are all known beforehand. `progress` is given the share that has ended."""
    left = iter(jobs)
    results: list[JobResult] = []
    for result in run(lambda: next(left, None), beat=lambda: progress(len(results) / len(jobs))):
        results.append(result)
    return results


def _submit(pool: Executor, job: Job) -> Future:
    try:
        return pool.submit(_work, job.function, job.arguments)
    except BrokenExecutor as error:  # A worker has died since the last wait.
        failed: Future = Future()
        failed.set_exception(error)
        return failed


def _wait_for_any(futures: Iterable[Future], beat: Callable[[], None]) -> set[Future]:
    while True:
        ended = wait(futures, _BEAT_S, FIRST_COMPLETED).done
        if ended:
            return ended
        beat()


def _worker_died(future: Future) -> bool:
    return isinstance(future.exception(), BrokenExecutor)


def _result_of(future: Future) -> JobResult:
    error = future.exception()
    if error is None:
        return future.result()
    return JobResult(key=None, error=DIED if _worker_died(future) else _cause(error))


def _work(function: Callable[..., Any], arguments: tuple[Any, ...]) -> JobResult:
    """Runs in the worker. The key stays with the caller, so it need not be picklable."""
    began_s = process_time()
    try:
        value = function(*arguments)
    except Exception as error:
        return JobResult(key=None, error=_cause(error), cpu_s=process_time() - began_s)
    return JobResult(key=None, value=value, cpu_s=process_time() - began_s)


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else repr(error)
