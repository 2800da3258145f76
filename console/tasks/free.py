"""Free motion, with nothing to touch or do."""

from console.tasks.base import Task
from console.tasks.scoring.base import MotionOnly


class Free(MotionOnly, Task):
    rank = 8
    scene_keys = ("goal_mm",)
    title = "Free motion"

    @staticmethod
    def instructions(settings: None) -> str:
        return "Move the tool as you like. Check that it goes the way your hand does, and try the clutch."
