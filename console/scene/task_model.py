"""All that the two sites are told of a task before it starts."""

from typing import NamedTuple

from console.core.vec import Vec
from console.protocol.packets import Feedback, Surface
from console.protocol.telemetry import TaskState
from console.scene.environment_model import EnvironmentModel


class TaskModel(NamedTuple):
    surfaces: list[Surface]  # A curved one stands for whatever the tool may meet.
    task_state: TaskState
    free: Vec  # 1 for each axis that the hand moves the tool on, and 0 for the others.
    speed_m_s: float  # The most that the tool may move at, among things that it cannot see coming.
    environment_model: EnvironmentModel
    clicks: bool  # The grip is only a button.

    def at_rest(self, home_m: Vec, home_rad: list[float]) -> Feedback:
        """What both sites take for granted before any packet has come."""
        feedback = Feedback(position_m=home_m, reference_m=home_m, surface_count=len(self.surfaces))
        feedback.joints_rad[: len(home_rad)] = home_rad
        feedback.task_state = self.task_state
        feedback.surfaces[: len(self.surfaces)] = self.surfaces
        return feedback
