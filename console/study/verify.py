"""Checks a study folder against its raw data: every recording is there, unchanged, and gives the stored scores."""

from collections import deque
from collections.abc import Callable
from math import isclose
from pathlib import Path
from typing import NamedTuple

from console import batch
from console.study.assess import assess
from console.study.records import Result, file_digest
from console.study.store import Study


class Verdict(NamedTuple):
    checked: int
    faults: list[str]

    def summary(self) -> str:
        if self.faults:
            return f"{len(self.faults)} faults in {self.checked} recordings."
        return f"All {self.checked} recordings are unchanged, and their recomputed scores equal the stored ones."


def verify(folder: Path, progress: Callable[[float], None] = lambda share: None) -> Verdict:
    study, stored, faults = Study(folder, write=False), {}, []
    for path in study.folder.glob("inputs/*/[!.]*"):
        if not file_digest(path).startswith(path.parent.name):
            faults.append(f"{path.name}: changed since it was copied into the study")
    for name, person in study.people.items():
        for attempt in person.attempts:
            if attempt.result is None:
                faults.append(f"{attempt.recording}: not scored yet")
            elif attempt.result.sha256:
                stored[study.home(name) / attempt.recording] = attempt.result
    jobs = deque(batch.Job(path, assess, (path,)) for path in stored if path.exists())
    faults += [f"{path.name}: missing" for path in stored if not path.exists()]
    for done in batch.run(lambda: jobs.popleft() if jobs else None, beat=lambda: progress(1 - len(jobs) / len(stored))):
        if fault := done.error or difference(stored[done.key], done.value):
            faults.append(f"{done.key.name}: {fault}")
    return Verdict(len(stored), sorted(faults))


def difference(stored: Result, again: Result) -> str:
    if stored.sha256 != again.sha256:
        return "the file has changed since it was recorded"
    now = again.scores | again.figures
    for name, value in (stored.scores | stored.figures).items():
        # Another processor may round the last digits differently.
        close = isinstance(value, float) and isinstance(now.get(name), float)
        if value != now.get(name) and not (close and isclose(value, now[name], rel_tol=1e-9, abs_tol=1e-12)):
            return f"{name} is stored as {value}, but is now {now.get(name)}"
    return ""
