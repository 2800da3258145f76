"""The groups of signals as records that kernels fill by name: "hand_*_m" is the field `hand_m`.

Each part of the loop has its own. Every field is made of doubles, so a record's bytes are its part of a row.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from console.core.compiled import Record
from console.core.vec import Quat, Vec
from console.protocol import signals
from console.protocol.signals import MOST_BLOCKS, MOST_JOINTS, MOST_TASK_SIGNALS, Group, Named, Signal, Spare, columns

_KINDS = {"@": Annotated[list[float], 3 * MOST_BLOCKS], "*": Vec, "?": Quat, "#": Annotated[list[float], MOST_JOINTS]}

if TYPE_CHECKING:

    class _FromTable(Record):
        def __getattr__(self, name: str) -> Any: ...

        def __setattr__(self, name: str, value: Any) -> None: ...
else:
    _FromTable = Record


def _field(entry: Signal | Spare) -> tuple[str, Any]:
    if task := re.match("(view_)?task(?=_|$)", entry.name):
        return task[0], TaskState
    if isinstance(entry, Spare):
        return entry.name, Annotated[list[float], entry.size]
    kind = next((kind for mark, kind in _KINDS.items() if mark in entry.name), float)
    return re.sub(r"_\*|[?#@]", "", entry.name), kind


def _fields(group: Group) -> dict[str, Any]:
    return dict(map(_field, group))


class TaskState(_FromTable):
    """The state of the task, as a camera at the slave would show it. It reaches the operator in the feedback."""

    __annotations__ = _fields((*signals.TASK_STATE, Spare("signals", MOST_TASK_SIGNALS)))


class ArrivalSignals(_FromTable):
    __annotations__ = _fields(signals.ARRIVALS)


class MasterSignals(_FromTable):
    __annotations__ = _fields(signals.MASTER)


class MasterArmSignals(_FromTable):
    __annotations__ = _fields(signals.MASTER_ARM)


class SlaveSignals(_FromTable):
    __annotations__ = _fields(signals.SLAVE)


class SlaveArmSignals(_FromTable):
    __annotations__ = _fields(signals.SLAVE_ARM)


class RobotSignals(_FromTable):
    __annotations__ = _fields(signals.ROBOT)


class SceneSignals(_FromTable):
    __annotations__ = _fields(signals.SCENE)


def task_state_in(row: Named, prefix: str, blocks: int, own: Iterable[Signal] = ()) -> TaskState:
    """From a stored row. `prefix` is "task" or "view_task", and `own` has the task's own signals."""
    task_state = TaskState()
    values = task_state.memory().cast("d")
    for i, signal in enumerate(columns(0, blocks, signals.TASK_STATE)):
        values[i] = float(row[f"{prefix}_{signal.name}"])
    for i, signal in enumerate(columns(0, blocks, own)):
        task_state.signals[i] = float(row[f"{prefix}_{signal.name}"])
    return task_state
