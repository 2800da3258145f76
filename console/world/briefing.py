"""All that the two sites are told of a task before it starts."""

from typing import NamedTuple

from console.control.scenery import Scenery
from console.packets import Feedback, Surface
from console.telemetry import Sight
from console.vec import Vec
from console.world.arm import Arm


class Briefing(NamedTuple):
    surfaces: list[Surface]  # A curved one stands for whatever the tool may meet.
    sight: Sight
    free: Vec  # 1 for each axis that the hand moves the tool on, and 0 for the others.
    speed_m_s: float  # The most that the tool may move at, among things that it cannot see coming.
    scenery: Scenery
    clicks: bool  # The grip is only a button.

    def at_rest(self, arm: Arm) -> Feedback:
        """What both sites take for granted before any packet has come."""
        feedback = Feedback(position_m=arm.home_m, reference_m=arm.home_m, surface_count=len(self.surfaces))
        feedback.joints_rad[: arm.joints], feedback.sight = arm.home_rad.tolist(), self.sight
        feedback.surfaces[: len(self.surfaces)] = self.surfaces
        return feedback
