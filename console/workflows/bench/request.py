"""Which tests to run, and where their results go."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from console.core.errors import InputError
from console.files.names import numbered
from console.workflows.bench.catalogue import TESTS
from console.workflows.bench.settings import BenchSettings


class BenchRequest(NamedTuple):
    tests: list[str]
    plan: BenchSettings
    folder: Path
    armed: bool


def tests_with_force(tests: list[str], soak_with_force: bool) -> list[str]:
    """Those of these tests that move the handle."""
    return [name for name in tests if TESTS[name].needs_force or (name == "soak" and soak_with_force)]


def check_request(request: BenchRequest) -> None:
    """So that a run that could not be finished or saved does not start."""
    if not request.tests:
        raise InputError("no test is chosen")
    names = tests_with_force(request.tests, request.plan.soak_with_force)
    if names and not request.armed:
        raise InputError(f"the {names[0]} test moves the handle, so force must be armed")
    if request.folder.exists() and (not request.folder.is_dir() or any(request.folder.iterdir())):
        raise InputError(f"{request.folder}: already exists, and results are never overwritten")


def new_folder(parent: Path) -> Path:
    """A name for a run's results that is not taken. The folder is not made."""
    stamp = f"bench_{datetime.now():%Y-%m-%d_%H-%M-%S}"
    folders = (parent / name for name in numbered(stamp, "_"))
    return next(folder for folder in folders if not folder.exists())
