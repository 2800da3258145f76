"""Farhand from Python: run and read trials, and write plug-ins. docs/python.md describes every name.

Each name loads when it is first used, so that reading a recording does not wait for the simulator.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from console.core.compiled import Record, kernel
    from console.core.errors import InputError
    from console.core.fields import Section, setting
    from console.core.tick import TICK_S
    from console.protocol.signals import Event, Signal
    from console.robot.arm import Kinematics
    from console.robot.base import Robot, RobotCommand, RobotError, RobotSetup, RobotState
    from console.scene.shapes import Box, Label, Plane, Tube, circle
    from console.scene.solids import Solids
    from console.schemes.base import MasterState, Plot, Scheme, SlaveState
    from console.tasks.base import OperatorView, Task, click
    from console.tasks.plain import PlainScene, PlainState
    from console.tasks.scoring.base import HIGHER, LOWER, NEITHER, Score, Scoring, TaskRun
    from console.trials.trial import Trial, read
    from console.workflows.simulation import Simulation, simulate
    from drivers import Device, DeviceError, Limits, Sample, Wrench
    from drivers.steps import Follow, Grip, Press, Pursue, Until
    from predictors import Predictor

_HOMES = {
    "console.core.compiled": ("Record", "kernel"),
    "console.core.errors": ("InputError",),
    "console.core.fields": ("Section", "setting"),
    "console.core.tick": ("TICK_S",),
    "console.protocol.signals": ("Event", "Signal"),
    "console.robot.arm": ("Kinematics",),
    "console.robot.base": ("Robot", "RobotCommand", "RobotError", "RobotSetup", "RobotState"),
    "console.scene.shapes": ("Box", "Label", "Plane", "Tube", "circle"),
    "console.scene.solids": ("Solids",),
    "console.schemes.base": ("MasterState", "Plot", "Scheme", "SlaveState"),
    "console.tasks.base": ("OperatorView", "Task", "click"),
    "console.tasks.plain": ("PlainScene", "PlainState"),
    "console.tasks.scoring.base": ("HIGHER", "LOWER", "NEITHER", "Score", "Scoring", "TaskRun"),
    "console.trials.trial": ("Trial", "read"),
    "console.workflows.simulation": ("Simulation", "simulate"),
    "drivers": ("Device", "DeviceError", "Limits", "Sample", "Wrench"),
    "drivers.steps": ("Follow", "Grip", "Press", "Pursue", "Until"),
    "predictors": ("Predictor",),
}

__all__ = [
    "HIGHER",
    "LOWER",
    "NEITHER",
    "TICK_S",
    "Box",
    "Device",
    "DeviceError",
    "Event",
    "Follow",
    "Grip",
    "InputError",
    "Kinematics",
    "Label",
    "Limits",
    "MasterState",
    "OperatorView",
    "PlainScene",
    "PlainState",
    "Plane",
    "Plot",
    "Predictor",
    "Press",
    "Pursue",
    "Record",
    "Robot",
    "RobotCommand",
    "RobotError",
    "RobotSetup",
    "RobotState",
    "Sample",
    "Scheme",
    "Score",
    "Scoring",
    "Section",
    "Signal",
    "Simulation",
    "SlaveState",
    "Solids",
    "Task",
    "TaskRun",
    "Trial",
    "Tube",
    "Until",
    "Wrench",
    "circle",
    "click",
    "kernel",
    "read",
    "setting",
    "simulate",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # So that a type checker still notices a misspelt name.

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home), name)
        raise AttributeError(f"module 'farhand' has no attribute {name!r}")
