"""Opening and saving scenarios."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from console.core.errors import InputError
from console.engine.session import Session
from console.settings.limits import listed, stricter
from console.settings.scenario import load, save
from console.ui.file_dialogs import choose_file
from console.ui.settings_panel import SettingsPanel
from console.ui.widgets import Say, menu_button, row
from resources import bundled

_FILTERS = ["Scenarios (*.toml)"]
_DEFAULT = bundled("scenarios")["default"]


class ScenarioMenu(QWidget):
    """The Scenario button and its menu."""

    layout_reset = Signal()

    def __init__(self, settings: SettingsPanel, session: Session, warn: Say, status: Say, remind: Say) -> None:
        super().__init__()
        self._settings = settings
        self._session = session
        self._warn = warn
        self._status = status
        self._remind = remind
        button, menu = menu_button("Scenario")
        menu.addAction("Open…", "Ctrl+O", self.open_file)
        menu.addAction("Save as…", "Ctrl+S", self.save_file)
        menu.addSeparator()
        menu.addAction("Back to the defaults", partial(self.open_source, _DEFAULT))
        menu.addAction("Reset the layout", self.layout_reset.emit)
        menu.addSection("Bundled")
        menu.setToolTipsVisible(True)
        for name, path in bundled("scenarios").items():
            about = path.read_text("utf-8").partition("\n")[0].removeprefix("# ")
            menu.addAction(name, partial(self.open_source, name)).setToolTip(about)
        self.setLayout(row(button))

    def open_file(self) -> None:
        """Ask for a scenario's file, and run it."""
        if path := choose_file(self, "Open a scenario", _FILTERS):
            self.open_source(path)

    def open_source(self, source: str | Path) -> None:
        """Run a scenario's file, or a bundled one by name. It warns of any limit that this loosens."""
        try:
            scenario = load(source)
        except InputError as error:
            self._warn(str(error))
            return
        if (run := self._session.run) and (dropped := stricter(run.scenario, scenario)):
            self._remind(f"This scenario has looser limits. No longer in force: {listed(dropped)}.")
        self._settings.show_scenario(scenario)
        self._session.start(scenario)
        self._status("Back to the defaults" if source == _DEFAULT else f"Opened {source}")

    def save_file(self) -> None:
        """Ask where to save the panels' settings, and save them."""
        try:
            scenario = self._settings.scenario()
            if path := choose_file(self, "Save the scenario", _FILTERS, save=True):
                save(scenario, path)
                self._status(f"Saved the scenario to {path}")
        except InputError as error:
            self._warn(f"Not saved. {error}")
