"""The tasks, a file each."""

from console.core.errors import InputError
from console.robot.arm import Arm
from console.tasks.base import Task
from console.tasks.palpation import Palpation
from console.tasks.pegs import PegTransfer
from console.tasks.planes import Corner, SurfaceTask
from console.tasks.pointing import Pointing
from console.tasks.settings import TaskSettings
from console.tasks.stiffness import Stiffness
from console.tasks.tracking import Tracking
from console.tasks.wire import RingOnWire

TASKS: dict[str, type[Task]] = {
    "surface": SurfaceTask,
    "pointing": Pointing,
    "tracking": Tracking,
    "ring-on-wire": RingOnWire,
    "peg-transfer": PegTransfer,
    "palpation": Palpation,
    "stiffness": Stiffness,
    "free": Task,
    "corner": Corner,
}


def make_task(settings: TaskSettings, arm: Arm, seed: int) -> Task:
    task = TASKS[settings.name](settings, arm.home_m, seed)
    if not arm.workspace.holds(task.reached_m):
        raise InputError(f"task: {settings.name} is too large for this arm's reach, or for robot.workspace_mm")
    return task


def instructions(settings: TaskSettings) -> str:
    """What the operator reads before the start."""
    text = TASKS[settings.name].instructions(settings)
    return f"{text} The grip is the device's button, or the G key." if "the grip" in text else text
