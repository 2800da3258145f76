"""All that the two sites are told of a task before it starts."""

from typing import Any, NamedTuple

from console.core.vec import NO_ROTATION, Quat, Vec
from console.protocol.packets import OPEN_GRIPPER_M, Feedback, Surface
from console.protocol.telemetry import TaskState


class TaskModel(NamedTuple):
    surfaces: list[Surface]  # A curved one stands for whatever the tool may meet.
    task_state: TaskState
    free_axes: Vec  # 1 for each axis that the hand moves the tool on, and 0 for the others.
    speed_limit_m_s: float  # The most that the tool may move at, among things that it cannot see coming.
    environment_model: Any  # None, or an object whose `step(belief)` works a SceneBelief: plain Python, or a kernel.
    clicks: bool  # The grip is only a button.

    def at_rest(self, home_m: Vec, home_quat: Quat, home_rad: list[float]) -> Feedback:
        """What both sites take for granted of an arm before any packet has come."""
        feedback = Feedback(position_m=home_m, orientation=home_quat, reference_m=home_m, rotation=NO_ROTATION)
        feedback.gripper_m = OPEN_GRIPPER_M
        feedback.joints_rad[: len(home_rad)] = home_rad
        feedback.surface_count = len(self.surfaces)
        feedback.surfaces[: len(self.surfaces)] = self.surfaces
        return feedback
