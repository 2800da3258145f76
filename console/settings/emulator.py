"""What an emulator pretends to be."""

from typing import Literal

from console.core.fields import Section, setting, subsection
from console.files.motion_settings import MotionSettings

_Driver = Literal["serial", "lines", "haply-2diy", "inverse3", "simplefoc", "odrive"]


class HandleSettings(Section):
    mass_kg: float = setting(0.1, "Mass", "", 0.002, 10)
    damping_ns_m: float = setting(2.0, "Damping", "", 0.01, 100)
    friction_n: float = setting(0.0, "Friction", "", 0, 5)
    delay_ms: float = setting(0.0, "Motor delay", "From a force's arrival until it acts.", 0, 100)
    step_mm: float = setting(0.0, "Encoder step", "", 0, 5)
    noise_mm: float = setting(0.0, "Sensor noise", "RMS.", 0, 1)
    travel_mm: float = setting(100.0, "Travel", "Between its end stops.", 10, 1000)
    sensor_gain: float = setting(1.0, "Sensor gain", "A fault for the calibration to find.", -10, 10)
    motor_gain: float = setting(1.0, "Motor gain", "A fault for the calibration to find.", -10, 10)


class ProtocolSettings(Section):
    driver: _Driver = setting("serial", "Protocol", first=True)
    axes: int | None = setting(
        None, "Axes", "Unset: 3 for serial, and 1 for lines.", 1, 3, when=("driver", "serial", "lines"), first=True
    )
    orientation: bool = setting(False, "Orientation", "Report one too.", when=("driver", "serial"), first=True)
    model: Literal["v3", "v2", "dev-kit"] = setting("v3", "Model", when=("driver", "haply-2diy"), first=True)


class FreeEmulator(ProtocolSettings):
    """For the bench: nobody holds it."""

    handle: HandleSettings = subsection(HandleSettings, "Handle")


class HeldEmulator(ProtocolSettings):
    """For the console: its hand replays a file, or with no file is the simulated operator's, and does the task."""

    motion: MotionSettings = subsection(MotionSettings, "Hand")
