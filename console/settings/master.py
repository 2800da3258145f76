"""The master device, and the simulated operator."""

from typing import Literal

import drivers
from console.core.fields import Section, setting, subsection
from console.files.motion_settings import MotionSettings
from console.settings.device import DeviceSettings


class OperatorSettings(Section):
    routine: Literal["work", "press", "paper", "rest"] = setting(
        "work", "Routine", "work: the task. press: lean on the surface. paper: the control paper's push."
    )
    force_n: float = setting(8.0, "Pressing force", "", 0, 30)
    swing_n: float = setting(0.0, "Force swing", "A sine added to the pressing force.", 0, 30)
    swing_hz: float = setting(1.0, "Swing frequency", "", 0, 10)
    reaction_ms: float = setting(200.0, "Reaction time", "", 0, 2000)
    tremor_mm: float = setting(0.02, "Tremor", "RMS on each axis, 8 to 12 Hz.", 0, 2)
    scatter_percent: float = setting(6.0, "Aiming scatter", "Of the distance moved, on each axis.", 1, 30)
    release_at_s: float | None = setting(None, "Let go at", "The hand leaves the handle.", 0, 1e6)


class MasterSettings(DeviceSettings, MotionSettings):
    driver: str = setting("simulated", "Device", "", choices=drivers.names, first=True)
    scale: float = setting(1.0, "Motion scale", "Slave travel per unit of hand travel.", 0.01, 20, first=True)
    halve_scale_ms: float | None = setting(
        None, "Halve scale at", "Adapts the scale to delay: half at this round trip. Unset: fixed.", 10, 1e5, first=True
    )
    operator: OperatorSettings = subsection(OperatorSettings, "Simulated operator", when=("driver", "simulated"))
