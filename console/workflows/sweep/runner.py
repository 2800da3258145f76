"""Runs what is left of a sweep, then writes its tables and its report."""

from collections import deque
from contextlib import closing
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from console.core import batch
from console.core.wording import counted
from console.workflows.sweep import job, results, store
from console.workflows.sweep.columns import FAILED
from console.workflows.sweep.combinations import CheckedSweep, Progress
from console.workflows.sweep.executors import DaskExecutor, LocalExecutor, refusal
from console.workflows.sweep.grid import Options


class SweepCounts(NamedTuple):
    runs: int = 0  # This time.
    simulated_s: float = 0.0
    cpu_s: float = 0.0
    elapsed_s: float = 0.0
    workers: int = 0
    kind: str = "worker"

    def summary(self) -> str:
        if not self.runs:
            return "No run was left to do."
        return (
            f"{counted(self.runs, 'run')}, {self.simulated_s:,.0f} s of virtual time, took {self.elapsed_s:,.0f} s "
            f"on {counted(self.workers, self.kind)}."
        )


def run(
    plan: CheckedSweep, folder: Path, options: Options | None = None, progress: Progress = lambda share: None
) -> SweepCounts:
    """`progress` is given the share of all the runs that have ended, and may raise to cancel."""
    from console.workflows.sweep.report import write

    options = options or Options()
    plan = store.as_begun(plan, folder)
    executor = DaskExecutor(options.scheduler, options.workers) if options.scheduler else LocalExecutor(options.workers)
    with closing(executor), store.claimed(plan, folder):
        if _left(plan, folder, options.keep_recordings):
            store.check_scoring(folder)
        (folder / store.REPORT).unlink(missing_ok=True)  # It must not outlive the results that it shows.
        try:
            counts = _run_all(plan, folder, executor, options.keep_recordings, progress)
        finally:
            found = results.read(folder)
            results.write_tables(found, folder)
        write(found, folder / store.REPORT)  # Not after a cancel, which should be prompt.
    return counts


def _left(plan: CheckedSweep, folder: Path, keep: bool) -> deque[int]:
    """A failed run is tried again, and so is one whose recording is now wanted."""
    done = {run for run, row in store.journal(folder).items() if row["outcome"] != FAILED}
    done = {run for run in done if not keep or (folder / store.recording_name(run)).exists()}
    return deque(run for run in range(1, plan.sweep.runs + 1) if run not in done)


def _run_all(
    plan: CheckedSweep, folder: Path, executor: LocalExecutor | DaskExecutor, keep: bool, progress: Progress
) -> SweepCounts:
    began_s = perf_counter()
    left = _left(plan, folder, keep)
    software = job.software()
    before = plan.sweep.runs - len(left)
    workers = min(executor.workers, len(left) or 1)
    runs = 0
    simulated_s = 0.0
    cpu_s = 0.0

    def take() -> batch.Job | None:
        if not left:
            return None
        run = left.popleft()
        scenario = plan.scenario(run)
        scratch = str(folder.resolve() / store.SCRATCH)
        wanted = keep and not (folder / store.recording_name(run)).exists()  # One is never overwritten.
        request = job.RunRequest(scenario.model_dump(mode="json"), plan.bundle(scenario), software, wanted, scratch)
        return executor.job(run, request)

    def beat() -> None:
        progress((before + runs) / plan.sweep.runs)
        executor.watch()

    with closing(batch.run(take, workers, beat, executor.executor)) as ended:
        for done in ended:
            reply = done.value or job.RunReply(software, {"outcome": FAILED, "cause": done.error})
            if reply.figures is None:  # It joined after the sweep began.
                raise refusal(reply.software)
            store.add(folder, {"run": done.key, **reply.figures, "software": software}, reply.recording)
            runs += 1
            simulated_s += reply.figures.get("recorded_s", 0)
            cpu_s += done.cpu_s
    return SweepCounts(runs, simulated_s, cpu_s, perf_counter() - began_s, workers, executor.kind)
