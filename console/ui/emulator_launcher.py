"""Starts an emulated device, and connects the console to it."""

from console.core.errors import InputError
from console.engine.emulation import EmulatorProcess
from console.settings.emulator import HeldEmulator
from console.settings.scenario import flattened
from console.ui.form import FormDialog
from console.ui.settings_panel import SettingsPanel
from console.ui.widgets import Say


def _about(settings: HeldEmulator) -> str:
    if settings.motion.file:
        return "The device replays this file."
    return "With no file, the simulated operator holds it and does the task. Click Arm force to let them feel it."


class EmulatorLauncher:
    """Answers the Device page's button, and owns the emulators that it starts."""

    def __init__(self, settings: SettingsPanel, warn: Say, status: Say) -> None:
        self._settings = settings
        self._warn = warn
        self._status = status
        self._starting: EmulatorProcess | None = None
        self._running: list[EmulatorProcess] = []
        settings.emulator_wanted.connect(self._ask)

    def poll(self) -> None:
        """Call on each frame. Once a new emulator has a port, this connects the console to it."""
        try:
            if self._starting is not None and (connect := self._starting.connection()):
                self._starting = None
                self._status(f"The emulator is on {connect['port']}")
                self._settings.edit(dict(flattened(connect | {"profile": None, "axes": ""}, "master.")))
        except InputError as error:
            self._starting = None
            self._status("")
            self._warn(f"The emulator did not start. {error}")

    def close(self, keep: int = 0) -> None:
        """End the emulators, but for the newest `keep`."""
        while len(self._running) > keep:
            self._running.pop(0).close()

    def _ask(self) -> None:
        if settings := FormDialog(self._settings, "Emulated device", HeldEmulator(), _about).ask():
            self.close(keep=1)  # The last one may still be in use, and ending it would look like an unplug.
            self._starting = EmulatorProcess(settings)
            self._running.append(self._starting)
            self._status("Starting the emulator…")
