"""Finds a task's `Scoring` by the task's name, importing as little as it can.

A task's class is its own `Scoring`, but to import it loads numba and MuJoCo. So a package may also register that part
alone, under the task's name in the entry point group `farhand.scoring`. Farhand's own tasks do.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoints, distribution, entry_points
from types import SimpleNamespace
from typing import Any

from console.tasks.scoring.base import Scoring

_GROUP = "farhand.scoring"


@cache
def _bundled() -> EntryPoints:
    """Much quicker than reading every installed package."""
    return distribution("farhand").entry_points.select(group=_GROUP)


@cache
def find_scoring(task: str) -> type[Scoring] | None:
    """None if the task is not installed, or cannot be loaded."""
    if task in _bundled().names:
        return _bundled()[task].load()
    for entry in entry_points(group=_GROUP, name=task):
        with suppress(Exception):  # The task's own class may still load, and says why if it does not.
            if issubclass(scoring := entry.load(), Scoring):
                return scoring
    from console.tasks.registry import TASKS

    return TASKS.get(task)


def scoring_of(task: str) -> type[Scoring]:
    """A task that is not installed has only the general scores."""
    return find_scoring(task) or Scoring


def bundled_scorings() -> list[type[Scoring]]:
    return [scoring_of(name) for name in sorted(_bundled().names)]


def recorded_settings(task: Mapping[str, Any]) -> Any:
    """A task's own settings as attributes, from the `task` section of a stored scenario."""
    name = task["name"]
    table = task.get(scoring_of(name).settings_key or name.replace("-", "_"))
    return SimpleNamespace(**table) if isinstance(table, Mapping) else None
