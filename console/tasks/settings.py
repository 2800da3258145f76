"""The keys that describe a scene. They stand directly under `task`, and a task names those that it uses."""

from typing import Annotated, Literal

from pydantic import Field

from console.core.fields import Section, setting

Axes = Literal["xyz", "xy", "xz", "yz", "x", "y", "z"]
MATERIAL_KEYS = ("stiffness_n_m", "modelled_stiffness_n_m", "variation", "variation_hz", "friction")
_Wall = Annotated[float, Field(ge=-10, le=10)]
_Shift = Annotated[float, Field(ge=-500, le=500)]
_Offset = Annotated[float, Field(ge=-5000, le=5000)]


class SceneSettings(Section):
    goal_mm: tuple[_Offset, _Offset, _Offset] | None = setting(
        None, "Goal", "A point to reach, from the tool's start: x, y, z. It is marked in the scene."
    )
    misplace_mm: tuple[_Shift, _Shift, _Shift] = setting(
        (0.0, 0.0, 0.0), "Misplacement", "How far the real scene lies from its model: x, y, z. Neither site is told."
    )
    below_mm: float = setting(
        40.0, "Modelled depth", "How far below the tool's start the model has the surface.", 1, 1000
    )
    offset_mm: float = setting(0.0, "Real offset", "How much higher it really is.", -500, 500)
    tilt_deg: float = setting(0.0, "Real tilt", "About y. The model is level.", -30, 30)
    motion_mm: float = setting(0.0, "Real motion", "Amplitude, up and down.", 0, 100)
    motion_hz: float = setting(0.2, "Motion frequency", "", 0, 5)
    walls_m: tuple[_Wall, _Wall, _Wall] = setting(
        (0.45, 0.21, 0.55), "Walls", "At this x, y and z. Neither site is told."
    )
    stiffness_n_m: float = setting(8000.0, "Real stiffness", "", 100, 50_000)
    modelled_stiffness_n_m: float = setting(8000.0, "Modelled stiffness", "", 100, 50_000)
    variation: float = setting(0.0, "Stiffness variation", "Amplitude, as a share.", 0, 0.5)
    variation_hz: float = setting(0.5, "Variation frequency", "", 0, 5)
    friction: float = setting(0.05, "Friction coefficient", "", 0, 0.5)
