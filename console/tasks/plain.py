"""The scene and the task's state for plain Python: numpy arrays, whole numbers, and a task's own signals by name."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from console.core.compiled import Array, ready
from console.core.vec import Quat
from console.protocol.signals import DONE, RUNNING, WAITING, Signal, columns
from console.protocol.telemetry import TaskState
from console.scene.shapes import vec
from console.scene.state import SceneState

_LARGEST = 1e12  # The codec refuses a packet with more.


@cache
def _signal_slots(signals: tuple[Signal, ...]) -> dict[str, int]:
    return {column.name: slot for slot, column in enumerate(columns(0, signals=signals))}


def _sendable(name: str, value: float) -> float:
    if not abs(value) < _LARGEST:
        raise ValueError(f"the task set {name} to {value}, which cannot be sent")
    return float(value)


class Signals:
    """A task's own signals, by their columns' names without `task_`. Each starts at 0, and keeps its last value."""

    def __init__(self, record: TaskState, signals: tuple[Signal, ...]) -> None:
        self._values = record.signals
        self._slots = _signal_slots(signals)

    def __getitem__(self, name: str) -> float:
        return self._values[self._slot(name)]

    def __setitem__(self, name: str, value: float) -> None:
        self._values[self._slot(name)] = _sendable(name, value)

    def _slot(self, name: str) -> int:
        if name not in self._slots:
            raise KeyError(f"the task declares no signal {name!r}; it has {', '.join(self._slots) or 'none'}")
        return self._slots[name]


class PlainState:
    """How far the task has got. It is recorded, and it is all that the operator learns of the task."""

    __slots__ = ("_declared", "record")  # So that a misspelt name is an error.

    def __init__(self, record: TaskState, signals: tuple[Signal, ...] = ()) -> None:
        self.record = record
        self._declared = signals

    @property
    def signals(self) -> Signals:
        return Signals(self.record, self._declared)

    @property
    def waiting(self) -> bool:
        return self.record.phase == WAITING

    @property
    def running(self) -> bool:
        return self.record.phase == RUNNING

    @property
    def done(self) -> bool:
        return self.record.phase == DONE

    def start(self) -> None:
        """Start the task's clock, unless it has been started."""
        if self.waiting:
            self.record.phase = RUNNING

    def finish(self) -> None:
        """Stop the clock for good."""
        self.record.phase = DONE
        self.record.progress = 1.0

    @property
    def time_s(self) -> float:
        return self.record.time_s

    @property
    def errors(self) -> int:
        return int(self.record.errors)

    @property
    def verdict(self) -> int:
        """-1 for a moment after an error, 1 after a success, and otherwise 0."""
        return int(self.record.verdict)

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return self.record.progress

    @progress.setter
    def progress(self, share: float) -> None:
        self.record.progress = min(max(_sendable("progress", share), 0.0), 1.0)

    @property
    def step(self) -> int:
        """The target, round or item in hand, from 0."""
        return int(self.record.step)

    @step.setter
    def step(self, step: int) -> None:
        if step < 0 or step % 1:
            raise ValueError(f"the task set step to {step}, but it must be a whole number from 0")
        self.record.step = step

    @property
    def target_m(self) -> Array:
        """The place to go to now."""
        return np.array(self.record.target_m[:])

    @target_m.setter
    def target_m(self, point_m: ArrayLike) -> None:
        self.record.target_m = tuple(_sendable("target_m", value) for value in vec(point_m))

    @property
    def held(self) -> int:
        """The number of the loose ring in the gripper, from 1, or else 0."""
        return int(self.record.held)

    @property
    def ring_rotation(self) -> Quat:
        """Of a ring that the tool carries in place of its tip."""
        return tuple(self.record.ring_q)

    def blocks_m(self, count: int) -> Array:
        """The centres of the loose rings, a row each."""
        return np.reshape(self.record.block_m[: 3 * count], (-1, 3))


class PlainScene:
    """The true robot and scene at this tick. Vectors are in the robot's base frame."""

    __slots__ = ("_count_attempt", "_count_lapse", "_scene", "_set_stiffness", "_state")

    def __init__(self, scene: SceneState, state: TaskState) -> None:
        self._scene = scene
        self._state = state
        # Compiled now, since a first call would otherwise stall the loop.
        self._count_attempt = ready(scene.count_attempt)
        self._count_lapse = ready(scene.count_lapse)
        self._set_stiffness = ready(scene.set_stiffness)

    @property
    def tool_m(self) -> Array:
        return np.array(self._scene.tool_m[:])

    @property
    def tool_m_s(self) -> Array:
        return np.array(self._scene.tool_m_s[:])

    @property
    def tool_quat(self) -> Array:
        """w, x, y, z."""
        return np.array(self._scene.tool_quat[:])

    @property
    def contact_n(self) -> Array:
        """The force of the scene on the tool. It is exactly zero out of contact."""
        return np.array(self._scene.contact_n[:])

    @property
    def grip(self) -> bool:
        """The gripper is closed."""
        return self._scene.grip

    @property
    def clicked(self) -> bool:
        """The gripper closed on this tick."""
        return self._scene.clicked

    @property
    def off_target_m(self) -> float:
        """For the task to set. It is recorded, and never sent to the operator."""
        return self._scene.off_target_m

    @off_target_m.setter
    def off_target_m(self, distance_m: float) -> None:
        self._scene.off_target_m = _sendable("off_target_m", distance_m)

    def count_attempt(self, right: bool) -> None:
        """Show the operator how a single act turned out, and count an error if it was wrong."""
        self._count_attempt(bool(right), self._state)

    def count_lapse(self, lapsing: bool, patience_s: float = 0.0) -> None:
        """Call it every tick. A lasting fault counts once past `patience_s`, and again for each second or 20 mm."""
        self._count_lapse(bool(lapsing), float(patience_s), self._state)

    def set_stiffness(self, stiffness_n_m: float) -> None:
        """Of whatever the tool's tip meets from now on."""
        if not self._scene.has_tip:
            raise ValueError("set_stiffness needs solids, and a tool with its plain tip")
        if not 0 < stiffness_n_m < np.inf:
            raise ValueError(f"the task set the stiffness to {stiffness_n_m}, but it must be above 0")
        self._set_stiffness(float(stiffness_n_m))


class PlainLogic:
    """Runs a task's plain `step` in the place of a compiled one."""

    def __init__(self, step: Callable[[float, PlainScene, PlainState], Any], signals: tuple[Signal, ...]) -> None:
        self._step = step
        self._signals = signals
        self._wrapped: tuple[PlainScene, PlainState] | None = None

    def step(self, t_s: float, scene: SceneState, state: TaskState) -> None:
        """Every call is given the same two records."""
        if self._wrapped is None:
            self._wrapped = PlainScene(scene, state), PlainState(state, self._signals)
        if t_s > 0:  # A task that started any sooner would be missing its start in the recording.
            self._step(t_s, *self._wrapped)
