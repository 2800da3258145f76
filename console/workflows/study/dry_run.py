"""The whole study with simulated participants, in a folder of its own that is marked synthetic."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from random import Random
from time import perf_counter
from typing import NamedTuple

from console.core import batch
from console.core.errors import InputError
from console.files import digests
from console.settings.model import Scenario
from console.workflows.study import inputs, progress, running
from console.workflows.study.assess import assess
from console.workflows.study.folder import MANIFEST
from console.workflows.study.output_folders import in_a_study
from console.workflows.study.protocol import Protocol
from console.workflows.study.protocol_files import with_files
from console.workflows.study.records import TrialResult
from console.workflows.study.schedule import QuestionnaireStep, Step, TrialStep
from console.workflows.study.store import Study

Progress = Callable[[float], None]
_TRIALS_SHARE = 0.95  # Of the progress bar. The report has the rest.


class DryRunCounts(NamedTuple):
    folder: Path
    trials: int
    simulated_s: float
    cpu_s: float
    elapsed_s: float
    workers: int
    failures: list[str]

    def summary(self) -> str:
        if not self.trials:
            return "No trial was left to run." if not self.failures else f"{len(self.failures)} trials failed."
        failed = f" {len(self.failures)} failed." if self.failures else ""
        speed = self.simulated_s / self.elapsed_s / self.workers
        return (
            f"{self.trials} synthetic trials, {self.simulated_s:.0f} s in all, took {self.elapsed_s:.0f} s on "
            f"{self.workers} cores: {speed:.1f} times real time on each.{failed}"
        )


def fingerprint(protocol: Protocol) -> str:
    """The same wherever the protocol's files lie."""
    return digests.digest(with_files(protocol, lambda name: inputs.fingerprint(Path(name))).model_dump(mode="json"))


def dry_run(
    protocol: Protocol,
    folder: Path,
    participants: int | None = None,
    workers: int | None = None,
    report: Progress = lambda share: None,
) -> DryRunCounts:
    """Runs what is still to be done, then writes the tables and the report."""
    with opened(protocol, folder) as study:
        counts = run_trials(study, participants, workers, lambda share: report(share * _TRIALS_SHARE))
        from console.workflows.study.export import export  # Only now, or the first trials would wait for them.
        from console.workflows.study.report import write

        export(folder)
        write(folder)
    return counts


def opened(protocol: Protocol, folder: Path) -> Study:
    """A new dry run, or an unfinished one of the same protocol."""
    if in_a_study(folder.resolve().parent):
        raise InputError(f"{folder}: inside a study's folder, and synthetic data is kept apart")
    if not (folder / MANIFEST).exists():
        return Study.create(folder, protocol, synthetic=True)
    found = Study(folder, write=False)
    if not found.synthetic:
        raise InputError(f"{folder}: a real study, and synthetic data never goes into one")
    if fingerprint(found.protocol) != fingerprint(protocol):
        raise InputError(f"{folder}: a dry run of another protocol; choose a new folder")
    return Study(folder)


def trial_job(scenario: Scenario, path: Path) -> TrialResult:
    from console.engine.simulate import simulate  # Only the workers need the engine.

    simulate(scenario, path)
    return assess(path)


def run_trials(study: Study, participants: int | None, workers: int | None, report: Progress) -> DryRunCounts:
    """It takes the same steps as the window does. Blocks run side by side, and each block's trials in turn."""
    began_s = perf_counter()
    workers = workers or batch.cores()
    running.recover(study)
    while len(study.people) < min(participants or study.protocol.participants, study.protocol.participants):
        if not study.free_slots():
            break
        study.enrol(study.suggested_pseudonym("SIM"))
    names = [name for name, person in study.people.items() if not person.dropout_reason and name not in study.missing]
    for name in names:
        _fill_in(study, name)
    ready = deque(dict.fromkeys((name, step.block) for name in names for step in _left(study, name)))
    blocks = len(ready)
    ended = 0
    trials = 0
    simulated_s = 0.0
    cpu_s = 0.0
    failures = []

    def take() -> batch.Job | None:
        nonlocal ended
        while ready:
            name, block = ready.popleft()
            if trial := next((s for s in _left(study, name) if isinstance(s, TrialStep) and s.block == block), None):
                if trial.key in progress.latest(study.person(name)):
                    running.redo(study, name, trial.key, "the dry run was interrupted")
                scenario, path = running.begin(study, name, trial)
                return batch.Job((name, block, path), trial_job, (scenario, path))
            ended += 1
            _fill_in(study, name)
        return None

    for done in batch.run(take, workers, lambda: report(ended / blocks)):
        name, block, path = done.key
        result = running.finish(study, path, assess(path) if done.error else done.value).result
        if result is None or not result.ran_to_end:
            failures.append(f"{path.name}: {done.error or 'it was cut short'}")
            continue
        trials += 1
        simulated_s += result.figures["duration_s"]
        cpu_s += done.cpu_s
        ready.appendleft((name, block))
    return DryRunCounts(study.folder, trials, simulated_s, cpu_s, perf_counter() - began_s, workers, failures)


def _left(study: Study, name: str) -> list[Step]:
    person = study.person(name)
    return list(progress.remaining(study.design(person), person))


def _fill_in(study: Study, name: str) -> None:
    """Up to the next trial. The answers are drawn at random, only to try the tables and the analysis."""
    for step in _left(study, name):
        if isinstance(step, TrialStep):
            return
        if isinstance(step, QuestionnaireStep):
            person = study.person(name)
            for question in progress.questions(study.design(person), person, step):
                if question.name not in person.answers.get(step.key, {}):
                    random = Random(f"{study.protocol.seed}/{person.slot}/{step.key}/{question.name}")
                    running.answer(study, name, step, question.name, random.choice(question.options or ("synthetic",)))
        running.complete(study, name, step)
