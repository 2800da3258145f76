"""The signal table as records that kernels fill by name: "hand_*_m" is the field `hand_m`."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from console.core.compiled import Record
from console.core.vec import Quat, Vec
from console.protocol.signals import MOST_BLOCKS, MOST_JOINTS, SIGHT, SIGNALS, Named, Signal, columns

_KINDS = {"@": Annotated[list[float], 3 * MOST_BLOCKS], "*": Vec, "?": Quat, "#": Annotated[list[float], MOST_JOINTS]}


def _field(signal: Signal) -> tuple[str, Any]:
    if task_state := re.match("(view_)?task(?=_)", signal.name):
        return task_state[0], TaskState
    return re.sub(r"_\*|[?#@]", "", signal.name), next((_KINDS[m] for m in _KINDS if m in signal.name), float)


class TaskState(Record):
    """The state of the task, as a camera at the slave would show it. It reaches the operator in the feedback."""

    __annotations__ = dict(map(_field, SIGHT))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

        def __setattr__(self, name: str, value: Any) -> None: ...


class Telemetry(Record):
    """All doubles, in the table's order."""

    __annotations__ = dict(map(_field, SIGNALS))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

        def __setattr__(self, name: str, value: Any) -> None: ...


def sight_in(row: Named, prefix: str, blocks: int) -> TaskState:
    """From a stored row. `prefix` is "task" or "view_task"."""
    task_state = TaskState()
    values = task_state.memory().cast("d")
    for i, signal in enumerate(columns(0, blocks, SIGHT)):
        values[i] = float(row[f"{prefix}_{signal.name}"])
    return task_state
