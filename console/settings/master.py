"""The master device, and the simulated operator."""

from typing import Literal

from pydantic import field_validator

import drivers
from console.settings.fields import Section, one_of, setting, subsection
from console.settings.motion import MotionSettings
from drivers.port import port_names


class OperatorSettings(Section):
    routine: Literal["work", "press", "paper", "rest"] = setting(
        "work", "Routine", "work: the task, over and over. press: lean on the surface. paper: the control paper's push."
    )
    force_n: float = setting(8.0, "Pressing force", "", 0, 30)
    swing_n: float = setting(0.0, "Force swing", "A sine added to the pressing force.", 0, 30)
    swing_hz: float = setting(1.0, "Swing frequency", "", 0, 10)
    reaction_ms: float = setting(200.0, "Reaction time", "", 0, 2000)
    tremor_mm: float = setting(0.02, "Tremor", "RMS on each axis, 8 to 12 Hz.", 0, 2)
    release_at_s: float | None = setting(None, "Let go at", "The hand leaves the handle.", 0, 1e6)


class MasterSettings(MotionSettings):
    driver: str = setting("simulated", "Device", "", choices=drivers.names, first=True)
    scale: float = setting(1.0, "Motion scale", "Slave travel per unit of hand travel.", 0.01, 20, first=True)
    halve_scale_ms: float | None = setting(
        None, "Halve scale at", "Adapts the scale to delay: half at this round trip. Unset: fixed.", 10, 1e5, first=True
    )
    port: str | None = setting(
        None, "Port", "Such as /dev/ttyACM0 or COM3.", when=("driver", "serial"), choices=port_names, typed=True
    )
    baud: int = setting(1_000_000, "Baud rate", "", 9600, 12_000_000, when=("driver", "serial"))
    operator: OperatorSettings = subsection(OperatorSettings, "Simulated operator", when=("driver", "simulated"))
    options: dict[str, float | int | bool | str] = setting({}, "Options", "For a plug-in driver.", hidden=True)

    @field_validator("driver")
    @classmethod
    def _known(cls, name: str) -> str:
        return one_of("driver", name, drivers.names())
