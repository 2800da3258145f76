"""What the operator sees, and from where."""

from typing import Literal

from console.core.fields import Section, setting
from console.core.tick import RATE_HZ
from console.link.impairment import LONGEST_DELAY_MS


class Viewpoint(Section):
    camera: Literal["task", "overview", "front", "side", "above"] | None = setting(
        None, "Camera", "Where it starts. Unset: facing the task, in a trial."
    )
    fixed_camera: bool = setting(False, "Fix the camera", "The operator cannot turn, zoom or resize any view.")
    side_views: bool = setting(True, "Show the side views", "The flat views from the top and the side.")
    clock: bool = setting(True, "Show the clock", "And the bar of progress.")
    errors: bool = setting(True, "Show errors", "Their count, and the marks and words that tell of each.")

    def described(self) -> str:
        hidden = {"side views": self.side_views, "clock": self.clock, "errors": self.errors}
        camera = f"{'fixed' if self.fixed_camera else 'free'} {self.camera or 'task'} camera"
        return ", ".join([camera, *(f"{name} hidden" for name, shown in hidden.items() if not shown)])


class ViewSettings(Viewpoint):
    delay_ms: float = setting(0.0, "Extra view delay", "One-way, after the link's.", 0, LONGEST_DELAY_MS, early=True)
    frame_rate_hz: float = setting(RATE_HZ, "View frame rate", "", 0.1, RATE_HZ, early=True)


VIEWPOINT_KEYS = tuple(f"view.{key}" for key in Viewpoint.model_fields)
