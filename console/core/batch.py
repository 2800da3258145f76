"""Runs many independent jobs on every core, in workers that stay warm. A job that fails does not stop the rest."""

import os
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from time import process_time
from typing import Any, NamedTuple

from console.core import worker
from console.core.errors import InputError

DIED = "its worker died"
_BEAT_S = 0.2


class Job(NamedTuple):
    key: Any  # The caller's own.
    function: Callable[..., Any]  # Of a module, so that it can be sent by name.
    arguments: tuple[Any, ...] = ()


class Done(NamedTuple):
    key: Any
    value: Any = None
    error: str = ""  # Empty if it succeeded.
    cpu_s: float = 0.0


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, 61) if os.name == "nt" else usable  # Windows waits on no more.


def run(
    take: Callable[[], Job | None],
    workers: int | None = None,
    beat: Callable[[], None] = lambda: None,
    executor: Callable[[int], Executor] = worker.pool,
) -> Generator[Done, None, None]:
    """Yields jobs as they end.

    `take` is asked whenever a worker is free, so a job may depend on results already yielded. It returns None when
    nothing is ready. `beat` is called several times a second, and may raise to cancel; the jobs in hand then end first.
    """
    workers = workers or cores()
    pool = executor(workers)
    running = dict[Future, Job]()
    suspects = deque[Job]()
    try:
        while True:
            # After a worker has died, the jobs that were in hand run alone, to find the one that killed it.
            alone = bool(suspects)
            if alone:
                job = suspects.popleft()
                running[_submit(pool, job)] = job
            while not alone and len(running) < workers and (taken := take()) is not None:
                running[_submit(pool, taken)] = taken
            if not running:
                return
            while not (ended := wait(running, _BEAT_S, FIRST_COMPLETED).done):
                beat()
            if any(isinstance(future.exception(), BrokenExecutor) for future in ended):
                ended = wait(running).done
                pool.shutdown()
                pool = executor(workers)
            for future in ended:
                job = running.pop(future)
                if (error := future.exception()) is None:
                    yield Done(job.key, *future.result())
                elif isinstance(error, BrokenExecutor) and not alone:
                    suspects.append(job)
                else:
                    yield Done(job.key, error=DIED if isinstance(error, BrokenExecutor) else _cause(error))
            beat()
    finally:
        pool.shutdown(cancel_futures=True)


def each(jobs: list[Job], progress: Callable[[float], None]) -> list[Done]:
    """For jobs that are all known beforehand. `progress` is given the share that has ended."""
    left = iter(jobs)
    ended = list[Done]()
    for done in run(lambda: next(left, None), beat=lambda: progress(len(ended) / len(jobs))):
        ended.append(done)
    return ended


def _submit(pool: Executor, job: Job) -> Future:
    try:
        return pool.submit(_work, job.function, job.arguments)
    except BrokenExecutor as error:  # A worker has died since the last wait.
        (failed := Future[Any]()).set_exception(error)
        return failed


def _work(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, str, float]:
    began_s = process_time()
    try:
        return function(*arguments), "", process_time() - began_s
    except Exception as error:
        return None, _cause(error), process_time() - began_s


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else repr(error)
