"""Opening and saving scenarios."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from console.engine.session import Session
from console.errors import InputError
from console.settings.scenario import load, save
from console.ui.settings_panel import SettingsPanel
from console.ui.widgets import Say, choose_file, menu_button, row
from resources import bundled

_FILTERS = ["Scenarios (*.toml)"]


class ScenarioMenu(QWidget):
    def __init__(self, settings: SettingsPanel, session: Session, warn: Say, status: Say) -> None:
        super().__init__()
        self._settings, self._session, self._warn, self._status = settings, session, warn, status
        button, menu = menu_button("Scenario")
        menu.addAction("Open…", "Ctrl+O", self.open_file)
        menu.addAction("Save as…", "Ctrl+S", self.save_file)
        menu.addSection("Bundled")
        for name in bundled("scenarios"):
            menu.addAction(name, partial(self.open_source, name))
        self.setLayout(row(button))

    def open_file(self) -> None:
        if path := choose_file(self, "Open a scenario", _FILTERS):
            self.open_source(path)

    def open_source(self, source: str | Path) -> None:
        try:
            scenario = load(source)
        except InputError as error:
            self._warn(str(error))
            return
        self._settings.show_scenario(scenario)
        self._session.start(scenario)
        self._status(f"Opened {source}")

    def save_file(self) -> None:
        try:
            scenario = self._settings.scenario()
            if path := choose_file(self, "Save the scenario", _FILTERS, save=True):
                save(scenario, path)
                self._status(f"Saved the scenario to {path}")
        except InputError as error:
            self._warn(f"Not saved. {error}")
