"""The trainer's view of a run: the true robot, the plots, and a key for each thing to do."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QShortcut
from PySide6.QtWidgets import QPushButton, QSplitter, QWidget

from console.protocol.signals import WAITING
from console.schemes.registry import SCHEMES
from console.settings.model import Scenario
from console.ui.history import Columns
from console.ui.host import Host
from console.ui.link_panel import CUT_S
from console.ui.picture import Picture
from console.ui.plots.live import LivePlots
from console.ui.scene import Scene
from console.ui.training.run_controller import RunController
from console.ui.widgets import button, column, container, label, let_shrink, row
from console.workflows.training import wording

_SCENE_FRAMES = 4
_PLOT_FRAMES = 8


class TrainerView(QWidget):
    """It takes the place of the pages during a run."""

    def __init__(self, host: Host, controller: RunController) -> None:
        super().__init__()
        self._host = host
        self._controller = controller
        self._frames = 0
        self._marks = 0
        self.scene = Scene()
        host.live.beat()
        self.plots = LivePlots()
        self.scene.show_to_onlooker()
        self.scene.decorate = self._only_watch
        self.title = label(name="title")
        self.status = label(name="muted")
        self.bookmark = self._keyed("Bookmark", "B", self._bookmark)
        self.outage = self._keyed(f"{CUT_S:g} s outage", "O", lambda: host.session.cut_link(CUT_S))
        self.fade = self._keyed("Fade ghost", "F", controller.fade)
        self.end = button("End run", host.trials.abort, "Its recording is kept, and it is not counted")
        show = button("Operator's window", lambda: host.operator().present(), "Bring it to the front")
        bar = row(column(self.title, self.status, spacing=2), self.bookmark, self.outage, self.fade, show, self.end)
        bar.setContentsMargins(10, 6, 10, 6)
        bar.setStretch(0, 1)
        splitter = QSplitter(handleWidth=1)
        self._views = splitter
        for part in (self.scene, self.plots):
            splitter.addWidget(part)
        splitter.setSizes([3000, 2000])
        let_shrink(self.title, self.status)
        layout = column(bar, label(name="rule"), spacing=0)
        layout.addWidget(container(column(splitter)), 1)
        self.setLayout(layout)
        host.live.frame.connect(self._follow)
        host.trials.locked.connect(self._unlock)

    def begin(self, title: str) -> None:
        """Get ready for a run that is starting."""
        self.title.setText(title)
        self.status.setText("Starting. A task's first run compiles it, which takes under a minute.")
        self._frames = 0
        self._marks = 0
        self._views.hide()  # They still show the last run.
        self._offer(False)
        self.end.setEnabled(True)
        self.end.setText("End run" if self._controller.run else "End practice")

    def closeEvent(self, event: QCloseEvent) -> None:
        self.scene.solid.close_renderer()

    def _keyed(self, text: str, key: str, action: Callable[[], None]) -> QPushButton:
        """The key works from the operator's window too, which has the focus while the mouse is the device."""
        control = button(f"{text} ({key})", action)
        shortcut = QShortcut(key, self, control.click)
        shortcut.setContext(Qt.ShortcutContext.ApplicationShortcut)
        shortcut.setAutoRepeat(False)
        return control

    def _offer(self, running: bool) -> None:
        """Only while they would reach the recording."""
        run = self._controller.run if running else None
        for control in (self.bookmark, self.outage):
            control.setEnabled(run is not None)
        self.fade.setEnabled(bool(run and run.ghost))

    def _unlock(self, locked: bool) -> None:
        if not locked:
            self.status.setText("Scoring…")
            self.end.setEnabled(False)
            self._offer(False)

    def _bookmark(self) -> None:
        self._marks += 1
        self._host.session.mark(f"Bookmark {self._marks}")

    def _only_watch(self, picture: Picture) -> None:
        self.scene.steering.active = False  # A drag here turns the camera, and never moves the trainee's robot.

    def _follow(self) -> None:
        live = self._host.live
        operator = self._host.operator()
        if not self.isVisible() or live.run is None or live.run is not self._host.trials.run or live.history is None:
            return
        self._frames += 1
        if self._frames == 1:
            self._offer(True)
            self._views.show()
            self.plots.choose_last(SCHEMES[live.run.scenario.control.scheme].plot.name)
            live.draw(self.scene)  # Now, since loading it later could hold up the window.
        # The operator's window comes first: this one draws a part at a time, and not at all while it is covered.
        if not operator.covers_console:
            if self._frames % _SCENE_FRAMES == 0:
                live.draw(self.scene)
            elif self._frames % _PLOT_FRAMES == 2:
                self.plots.follow(live.history)
                self.plots.read_out()
        if self._frames % _PLOT_FRAMES == 1:
            self._show_status(live.history.last(0)[-1], live.run.scenario)

    def _show_status(self, now: Columns, scenario: Scenario) -> None:
        if run := self._controller.run:
            marks = f" {self._marks} bookmarked." if self._marks else ""
            condition = wording.condition(run.round_trip_ms, self._controller.ghost, run.also).capitalize()
            if now["task_phase"] == WAITING:
                clock = f"Not started after {now['t_s']:.0f} s of {scenario.start_timeout_s:g}"
            else:
                clock = f"{now['task_time_s']:.0f} s on the task's clock, time-out at {scenario.timeout_s:g} s"
            self.status.setText(f"{condition}. {clock}.{marks}")
        else:
            self.status.setText(self._host.operator().caption.text())
