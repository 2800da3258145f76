"""The window's tabs."""

from functools import partial
from pkgutil import resolve_name

from PySide6.QtWidgets import QWidget

from console.ui.host import Host
from console.ui.lazy_pages import LazyPages

# Each is a QWidget made from a Host. Its `close` is called when the window closes.
_WORKSPACES: dict[str, str] = {
    "Training": "console.ui.training.workspace:TrainingWorkspace",
    "Review": "console.ui.review.workspace:ReviewWorkspace",
    "Study": "console.ui.study.workspace:StudyWorkspace",
    "Predictors": "console.ui.predictors.workspace:PredictorsWorkspace",
    "Sweep": "console.ui.sweep.workspace:SweepWorkspace",
    "Bench": "console.ui.bench.workspace:BenchWorkspace",
}


def workspaces(console: QWidget, host: Host) -> LazyPages:
    def build(target: str) -> QWidget:
        kind = resolve_name(target)
        host.live.beat()  # Loading and building each get the whole of the servo's patience.
        return kind(host)

    builders = {name: partial(build, target) for name, target in _WORKSPACES.items()}
    return LazyPages({"Console": lambda: console, **builders}, host.live.beat)
