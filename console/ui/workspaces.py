"""The window's tabs."""

from functools import partial
from pkgutil import resolve_name

from PySide6.QtWidgets import QWidget

from console.ui.host import Host
from console.ui.lazy_pages import LazyPages

# Each is a QWidget made from a Host. Its `close` is called when the window closes. One that drives a device of its
# own sets `drives_own_device`, and the window then hides the console's state, which would be taken for that device's.
_WORKSPACES: dict[str, str] = {
    "Training": "console.ui.training.workspace:TrainingWorkspace",
    "Review": "console.ui.review.workspace:ReviewWorkspace",
    "Study": "console.ui.study.workspace:StudyWorkspace",
    "Predictors": "console.ui.predictors.workspace:PredictorsWorkspace",
    "Sweep": "console.ui.sweep.workspace:SweepWorkspace",
    "Bench": "console.ui.bench.workspace:BenchWorkspace",
}


class Workspaces(LazyPages):
    """The console's own tab, and then each workspace."""

    def __init__(self, console: QWidget, host: Host) -> None:
        builders = {name: partial(_build, target, host) for name, target in _WORKSPACES.items()}
        super().__init__({"Console": lambda: console, **builders}, host.live.beat)

    @property
    def drives_own_device(self) -> bool:
        """Whether the workspace on show says so."""
        return getattr(self.currentWidget(), "drives_own_device", False)


def _build(target: str, host: Host) -> QWidget:
    kind = resolve_name(target)
    host.live.beat()  # Loading and building each get the whole of the servo's patience.
    return kind(host)
