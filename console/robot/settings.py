"""The slave robot: its model, what that model lacks, and its limits."""

from typing import Annotated

from pydantic import Field

from console.core.fields import Section, setting
from console.protocol.signals import MOST_JOINTS
from resources import bundled

_Extent = Annotated[float, Field(gt=0, le=5000)]
_Pose = Annotated[tuple[Annotated[float, Field(ge=-100, le=100)], ...], Field(max_length=MOST_JOINTS)]


class ArmSettings(Section):
    model: str = setting(
        "puma560",
        "Arm",
        "A bundled name, or an MJCF or URDF file.",
        choices=lambda: list(bundled("robots")),
        typed=True,
        files="*.xml *.urdf",
    )
    tool: str = setting("tool", "Tool site or body", "Its origin is the tool point.")
    home_rad: _Pose = setting((), "Start pose", "Empty: the model's first keyframe, or else zeros.")
    tool_kg: float | None = setting(None, "Extra load", "Not in the model. Unset: the model's own, or none.", 0, 50)
    friction_nm: float | None = setting(None, "Dry friction", "Not in the model. Unset: as the load.", 0, 20)
    viscous_nms: float | None = setting(None, "Damping", "Not in the model. Unset: as the load.", 0, 20)
    sensor_noise_n: float = setting(0.5, "Force sensor noise", "σ on each axis.", 0, 2)
    encoder_step_deg: float = setting(0.0, "Encoder step", "Of each joint. For a sliding one, 1° is 17 mm.", 0, 0.1)
    encoder_noise_deg: float = setting(0.0, "Encoder noise", "σ on each joint.", 0, 0.02)
    breakaway_mm: float = setting(
        35.0,
        "Breakaway stroke",
        "How far the tool's mount can give way, just past the force limit. 0: rigid.",
        0,
        100,
        formerly=0.0,
    )
    max_force_n: float = setting(
        20.0, "Contact force limit", "Of the whole force on the tool. Enforced at the slave.", 3, 200
    )
    max_speed_m_s: float = setting(0.6, "Speed limit", "", 0.001, 2)
    max_acceleration_m_s2: float = setting(5.0, "Acceleration limit", "", 0.5, 30)
    approach_m_s: float = setting(0.08, "Approach speed", "Near a surface, towards it.", 0.005, 0.5)
    workspace_mm: tuple[_Extent, _Extent, _Extent] = setting(
        (180.0, 350.0, 300.0), "Workspace", "Travel from the start, each way, in x, y and z."
    )
