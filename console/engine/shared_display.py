"""The console's display, for an emulator's hand to watch. No device's protocol has room for it.

It is a small file that both processes map. The emulator makes it, and the console finds it by the emulator's port.
"""

import ctypes
import mmap
import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from console.core.errors import InputError
from console.core.fields import Section
from console.core.folders import config_folder
from console.core.vec import ZERO, Vec
from console.protocol.signals import Signal
from console.protocol.telemetry import TaskState
from console.settings.master import OperatorSettings
from console.tasks.base import OperatorView, ViewSource
from console.tasks.plain import PlainState
from console.tasks.registry import TaskSettings
from drivers.ports import is_virtual
from drivers.steps import Readout

_VIEW_TICKS = 10  # The task is shown no more often than a screen would.
_Vector = ctypes.c_double * 3


class Assignment(Section):
    """What the hand is asked to do in one run."""

    task: TaskSettings
    operator: OperatorSettings
    seed: int
    home_m: Vec
    slave_axes: tuple[str, ...]  # One for each of the device's, such as "-z".


class SharedDisplay(ctypes.Structure):
    """Neither side waits for the other, so a reading may mix two ticks that follow each other."""

    _fields_ = (
        ("edition", ctypes.c_uint64),  # Odd while there is an assignment, and new for each.
        ("assignment_json", ctypes.c_char * 32_768),
        ("ticks", ctypes.c_uint64),  # It stands still when the console does.
        ("displayed_m", _Vector),
        ("scale", ctypes.c_double),
        ("gauge_n", _Vector),
        ("has_gauge", ctypes.c_bool),
        ("force_scale", ctypes.c_double),
        ("most_n", ctypes.c_double),
        ("held", ctypes.c_bool),
        ("task_state", ctypes.c_ubyte * ctypes.sizeof(TaskState)),
        ("tool_m", _Vector),
        ("grip", ctypes.c_bool),
        ("lead_s", ctypes.c_double),
        ("keys", ctypes.c_int64),  # The hand's one way back: the console's grip and clutch keys, as button bits.
    )

    def assign(self, assignment: Assignment | None) -> None:
        self.edition += self.edition % 2
        self.ticks = self.keys = 0
        if assignment is not None:
            self.assignment_json = assignment.model_dump_json().encode()
            self.edition += 1

    def assignment(self) -> Assignment | None:
        return Assignment.model_validate_json(self.assignment_json) if self.edition % 2 else None

    def show(self, displayed_m: Vec, scale: float, readout: Readout, see: ViewSource) -> None:
        self.displayed_m[:] = displayed_m
        self.scale = scale
        gauge_n, self.force_scale, self.most_n, self.held = readout
        self.gauge_n[:] = gauge_n or ZERO
        self.has_gauge = gauge_n is not None
        if self.ticks % _VIEW_TICKS == 0:
            view = see()
            memoryview(self.task_state).cast("B")[:] = view.state.record.memory()
            self.tool_m[:] = view.tool_m.tolist()
            self.grip = view.grip
            self.lead_s = view.lead_s
        self.ticks += 1

    def readout(self) -> Readout:
        return Readout(self.gauge_n[:] if self.has_gauge else None, self.force_scale, self.most_n, self.held)

    def operator_view(self, signals: tuple[Signal, ...]) -> OperatorView:
        task_state = TaskState()
        task_state.memory()[:] = bytes(self.task_state)
        return OperatorView(PlainState(task_state, signals), np.array(self.tool_m), self.grip, None, self.lead_s)


def _path(port: str) -> Path:
    """Named by the number of the pseudo-terminal or the socket, however the port is written."""
    number = re.split(r"\D", os.path.realpath(port))[-1]
    return config_folder() / "emulators" / f"display-{number}"


def _mapped(path: Path) -> SharedDisplay:
    with path.open("r+b") as file:
        return SharedDisplay.from_buffer(mmap.mmap(file.fileno(), ctypes.sizeof(SharedDisplay)))


def make_display(port: str) -> SharedDisplay:
    path = _path(port)
    remove_display(port)  # That of an emulator that was killed, which a console may still be writing to.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(SharedDisplay()))
        return _mapped(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def find_display(port: str) -> SharedDisplay | None:
    """None unless an emulator's hand is watching at this port."""
    with suppress(OSError, ValueError):
        return _mapped(_path(port)) if is_virtual(port) else None
    return None


def remove_display(port: str) -> None:
    with suppress(OSError):
        _path(port).unlink()
