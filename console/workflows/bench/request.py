"""Which tests to run, and where their results go."""

from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from console.core.errors import InputError
from console.workflows.bench.catalogue import TESTS
from console.workflows.bench.settings import BenchSettings


class BenchRequest(NamedTuple):
    tests: list[str]
    plan: BenchSettings
    folder: Path
    armed: bool


def tests_with_force(tests: list[str], soak_with_force: bool) -> list[str]:
    return [name for name in tests if TESTS[name].needs_force or (name == "soak" and soak_with_force)]


def check_request(order: BenchRequest) -> None:
    """So that a run that could not be finished or saved does not start."""
    if not order.tests:
        raise InputError("no test is chosen")
    if not order.armed and (names := tests_with_force(order.tests, order.plan.soak_with_force)):
        raise InputError(f"the {names[0]} test moves the handle, so force must be armed")
    if order.folder.exists() and (not order.folder.is_dir() or any(order.folder.iterdir())):
        raise InputError(f"{order.folder}: already exists, and results are never overwritten")


def new_folder(parent: Path) -> Path:
    stamp = f"bench_{datetime.now():%Y-%m-%d_%H-%M-%S}"
    return next(path for n in count(1) if not (path := parent / f"{stamp}{f'_{n}' * (n > 1)}").exists())
