"""The window's tabs."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from console.engine.session import Session
from console.ui.live import Live
from console.ui.operator_window import OperatorWindow
from console.ui.record_bar import RecordBar
from console.ui.settings_panel import SettingsPanel
from console.ui.trial_runner import TrialRunner
from console.ui.widgets import Say

# Each is a QWidget made from a Host. Its `close` is called when the window closes.
_WORKSPACES: dict[str, str] = {
    "Training": "console.ui.training.workspace:TrainingWorkspace",
    "Review": "console.ui.review.workspace:ReviewWorkspace",
    "Study": "console.ui.study.workspace:StudyWorkspace",
    "Predictors": "console.ui.predictors.workspace:PredictorsWorkspace",
    "Sweep": "console.ui.sweep.workspace:SweepWorkspace",
    "Bench": "console.ui.bench.workspace:BenchWorkspace",
}


class Host(NamedTuple):
    """What a workspace may use of the window."""

    session: Session
    settings: SettingsPanel
    warn: Say
    say: Say
    recordings: RecordBar
    open: Callable[[str], Any]  # Turns to the workspace of this name, and returns it.
    live: Live
    operator: Callable[[], OperatorWindow]  # There is one, made when first asked for.
    trials: TrialRunner


class Pages(QStackedWidget):
    """Each is built when first opened, so that no one step is long enough to stop the window's heartbeat."""

    def __init__(self, builders: dict[str, Callable[[], QWidget]], beat: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self._beat = beat
        self._builders = builders
        self._built = dict[str, QWidget]()
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        for name in builders:
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(lambda index: self.open(self.tabs.tabText(index)))
        self.open(self.tabs.tabText(0))

    @property
    def name(self) -> str:
        return self.tabs.tabText(self.tabs.currentIndex())

    def open(self, name: str) -> Any:
        if name not in self._built:
            self._built[name] = self._builders[name]()
            self._beat()
            self.addWidget(self._built[name])
        self.setCurrentWidget(self._built[name])
        self._beat()
        self.tabs.setCurrentIndex(list(self._builders).index(name))
        return self._built[name]

    def close_all(self) -> None:
        for page in self._built.values():
            page.close()


def workspaces(console: QWidget, host: Host) -> Pages:
    def build(target: str) -> QWidget:
        kind = resolve_name(target)
        host.live.beat()  # Loading and building each get the whole of the servo's patience.
        return kind(host)

    builders = {name: partial(build, target) for name, target in _WORKSPACES.items()}
    return Pages({"Console": lambda: console, **builders}, host.live.beat)
