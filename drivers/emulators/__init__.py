"""The device's end of each driver's protocol, for use with no hardware."""

from collections.abc import Callable

from drivers.emulators.base import Emulator
from drivers.emulators.haply_2diy import Haply2diyEmulator
from drivers.emulators.inverse3 import Inverse3Emulator
from drivers.emulators.lines import LinesEmulator
from drivers.emulators.odrive import OdriveEmulator
from drivers.emulators.serial_device import SerialEmulator
from drivers.emulators.simplefoc import SimpleFocEmulator

EMULATORS: dict[str, Callable[..., Emulator]] = {
    "serial": SerialEmulator,
    "lines": LinesEmulator,
    "haply-2diy": Haply2diyEmulator,
    "inverse3": Inverse3Emulator,
    "simplefoc": SimpleFocEmulator,
    "odrive": OdriveEmulator,
}
