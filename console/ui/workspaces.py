"""The window's tabs. Each but the console is built when first opened, so that start-up stays quick."""

from pkgutil import resolve_name
from typing import NamedTuple

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from console.engine.session import Session
from console.ui.settings_panel import SettingsPanel
from console.ui.widgets import Say

# Each is a QWidget made from a Host. Its `close` is called when the window closes.
_WORKSPACES: dict[str, str] = {"Bench": "console.ui.bench.workspace:BenchWorkspace"}


class Host(NamedTuple):
    """What a workspace may use of the window."""

    session: Session
    settings: SettingsPanel
    warn: Say
    say: Say


class Workspaces(QStackedWidget):
    def __init__(self, console: QWidget, host: Host) -> None:
        super().__init__()
        self._host, self._built = host, {"Console": console}
        self.addWidget(console)
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        for name in (*self._built, *_WORKSPACES):
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(lambda index: self.open(self.tabs.tabText(index)))

    def open(self, name: str) -> QWidget:
        if name not in self._built:
            self._built[name] = resolve_name(_WORKSPACES[name])(self._host)
            self.addWidget(self._built[name])
        self.setCurrentWidget(self._built[name])
        self.tabs.setCurrentIndex(["Console", *_WORKSPACES].index(name))
        return self._built[name]

    def close_all(self) -> None:
        for workspace in self._built.values():
            workspace.close()
