"""The installed tasks, and the settings that choose and tune one."""

from collections.abc import Mapping
from copy import copy
from typing import TYPE_CHECKING, Any

from pydantic import field_validator

from console.core.errors import InputError
from console.core.fields import Section, setting
from console.core.plugins import Plugins
from console.protocol.signals import Signal
from console.robot.arm import Arm
from console.tasks.base import Task
from console.tasks.scoring.base import GENERAL_SCORES, Score
from console.tasks.scoring.lookup import bundled_scorings
from console.tasks.settings import Axes, SceneSettings

DEFAULT_TASK = "surface"
IDLE_TASK = "free"  # For checking a device, where there must be nothing to touch.
_OTHER_KEYS = ("task", "scores_version")  # They stand beside the scores in every table.

_known_scores = {name: score for scoring in bundled_scorings() for name, score in scoring.scores.items()}


def _check_scores(scores: Mapping[str, Score]) -> None:
    """Tables hold the runs of several tasks, so a score's name must mean one thing."""
    for name, score in scores.items():
        if not isinstance(score, Score):
            raise TypeError(f"its score {name!r} is no farhand.Score")
        if name in GENERAL_SCORES or name in _OTHER_KEYS:
            raise ValueError(f"every task has a score called {name!r}; give its own another name")
        known = _known_scores.get(name, score)
        if (known.unit, known.better, known.kind) != (score.unit, score.better, score.kind):
            raise ValueError(f"another task's score {name!r} has another unit or direction; give its own another name")
    _known_scores.update(scores)


def _check_declarations(task: type[Task], others: list[type[Task]]) -> None:
    if task.curve_score and task.curve_score not in (*task.scores, *GENERAL_SCORES):
        raise ValueError(f"its curve_score {task.curve_score!r} is not among its scores")
    if unknown := set(task.scene_keys) - set(SceneSettings.model_fields):
        raise ValueError(f"its scene_keys has {min(unknown)!r}, which is no key of the scene")
    if not isinstance(task.signals, tuple) or not all(isinstance(signal, Signal) for signal in task.signals):
        raise TypeError("its signals must be a tuple of farhand.Signal")
    _check_scores(task.scores)


TASKS = Plugins("farhand.tasks", Task, "task", _check_declarations)


class _TaskSettings(Section):
    name: str = setting(DEFAULT_TASK, "Task", choices=TASKS.keys)
    axes: Axes | None = setting(
        None, "Axes", "The task is laid out on these, and the hand kept to them. Unset: the device's."
    )

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        return TASKS.check(name)

    def own(self) -> Any:
        """The chosen task's own settings, if it has any."""
        return TASKS.settings_of(self.name, self)


def _scene_fields() -> dict[str, Any]:
    """Each key of the scene is shown only for the tasks that use it."""
    fields = {}
    for key, shared in SceneSettings.model_fields.items():
        field = copy(shared)
        if key != "misplace_mm":  # Every task has that.
            users = [name for name, task in TASKS.items() if key in task.scene_keys]
            field.json_schema_extra = {"when": ["name", *users]}
        fields[key] = (field.annotation, field)
    return fields


if TYPE_CHECKING:

    class TaskSettings(_TaskSettings, SceneSettings): ...

else:
    TaskSettings = TASKS.extend(_TaskSettings, "name", "Difficulty", _scene_fields())


def make_task(settings: TaskSettings, arm: Arm, seed: int) -> Task:
    task = TASKS[settings.name](settings, arm.home_m, seed)
    if not arm.workspace.holds(task.waypoints_m):
        raise InputError(f"task: {settings.name} is too large for this arm's reach, or for robot.workspace_mm")
    return task


def instructions(settings: TaskSettings) -> str:
    """What the operator reads before the start."""
    text = TASKS[settings.name].instructions(settings.own())
    return f"{text} The grip is the device's button, or the G key." if "the grip" in text else text
