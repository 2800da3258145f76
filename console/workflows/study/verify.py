"""Checks a study folder against its raw data: every recording is there, unchanged, and gives the stored scores."""

from collections.abc import Callable
from math import isclose
from pathlib import Path
from typing import NamedTuple

from console.core import batch
from console.core.errors import InputError
from console.core.wording import counted
from console.workflows.study import inputs
from console.workflows.study.assess import assess
from console.workflows.study.records import TrialResult
from console.workflows.study.store import Study


class Verification(NamedTuple):
    checked: int
    faults: list[str]

    def summary(self) -> str:
        if self.faults:
            return f"{counted(len(self.faults), 'fault')}, in a check of {counted(self.checked, 'recording')}."
        return f"All {self.checked} recordings are unchanged, and their recomputed scores equal the stored ones."


def verify(folder: Path, progress: Callable[[float], None] = lambda share: None) -> Verification:
    study = Study(folder, write=False)
    stored = {}
    faults = []
    for path in study.input_files():
        try:
            inputs.check(study.folder, path)
        except InputError as error:
            faults.append(str(error))
    faults += [f"{name}: {cause}" for name, cause in study.missing.items()]
    for name, person in study.people.items():
        for attempt in person.attempts:
            if attempt.result is None:
                faults.append(f"{attempt.recording}: not scored yet")
            elif attempt.result.sha256:
                stored[study.home(name) / attempt.recording] = attempt.result
    faults += [f"{path.name}: missing" for path in stored if not path.exists()]
    for done in batch.each([batch.Job(path, assess, (path,)) for path in stored if path.exists()], progress):
        if fault := done.error or difference(stored[done.key], done.value):
            faults.append(f"{done.key.name}: {fault}")
    return Verification(len(stored), sorted(faults))


def difference(stored: TrialResult, again: TrialResult) -> str:
    """The first way in which a recomputed result differs from the stored one, or nothing."""
    if stored.sha256 != again.sha256:
        return "the file has changed since it was recorded"
    now = again.scores | again.figures
    for name, value in (stored.scores | stored.figures).items():
        # Another processor may round the last digits differently.
        close = isinstance(value, float) and isinstance(now.get(name), float)
        if value != now.get(name) and not (close and isclose(value, now[name], rel_tol=1e-9, abs_tol=1e-12)):
            return f"{name} is stored as {value}, but is now {now.get(name)}"
    return ""
