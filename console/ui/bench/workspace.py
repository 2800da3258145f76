"""From plugging a device in to a report."""

from collections.abc import Iterator

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from console.core.errors import InputError
from console.settings.scenario import flattened
from console.ui import theme
from console.ui.bench.calibration_page import CalibrationPage
from console.ui.bench.connection import DeviceConnection
from console.ui.bench.device_panel import DevicePanel
from console.ui.bench.limits_editor import LimitsEditor
from console.ui.bench.monitor_page import MonitorPage
from console.ui.bench.results_page import ResultsPage
from console.ui.bench.tests_page import TestsPage
from console.ui.host import Host
from console.ui.widgets import PROGRESS_STEPS, button, column, label, let_shrink, row, tab_bar
from console.workflows.bench.messages import Live, RunTests
from console.workflows.bench.request import BenchRequest, new_folder
from console.workflows.bench.results import BenchResults

_BUILD_STEP_MS = 20


class BenchWorkspace(QWidget):
    """The device's panel, beside the pages that work on it."""

    drives_own_device = True

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self.folder = host.recordings.folder
        connection = DeviceConnection(host, self)
        self.connection = connection
        self.tabs = tab_bar()
        self._pages = QStackedWidget()
        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self.state = label()
        self._doing = label()
        self._progress = QProgressBar(maximum=PROGRESS_STEPS, textVisible=False)
        self._doing.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        let_shrink(self._doing)
        self._progress.setFixedSize(110, 8)
        self.cancel = button("Cancel", connection.cancel)
        self.hand_over = button("Use in the console", self._hand_over, "With its profile, and with force off")
        top = row(self.tabs, self._doing, self._progress, self.cancel, self.hand_over, self.state, margin=6, spacing=8)
        top.setStretch(1, 1)
        self._layout = row(self._pages)
        self.setLayout(column(top, self._layout, spacing=0))
        connection.changed.connect(self._refresh)
        connection.live.connect(self._follow)
        self._refresh()
        parts = self._build()
        self.building = QTimer(self, interval=_BUILD_STEP_MS)
        self.building.timeout.connect(lambda: next(parts, None))
        self.building.start()

    def _build(self) -> Iterator[None]:
        """A part at a time. All at once, it would take long enough to count as a frozen window and cut force."""
        connection = self.connection
        host = self._host
        self.device = DevicePanel(connection, host)
        self._layout.insertWidget(0, self.device)
        yield
        self.monitor = MonitorPage(connection, self.device.form, host.warn)
        self._add("Monitor", self.monitor)
        yield
        self.calibrate = CalibrationPage(connection, self.device.form, host)
        self._add("Calibrate", self.calibrate)
        yield
        self.limits = LimitsEditor(self.folder, host.warn)
        self.tests = TestsPage(connection, self.limits, self._run)
        self._add("Tests", self.tests)
        yield
        self.results = ResultsPage(self.limits, self.folder, host)
        self._add("Results", self.results)
        # A comparison's table and plots need the whole width.
        self._pages.currentChanged.connect(lambda: self.device.setHidden(self._pages.currentWidget() is self.results))
        self.building.stop()

    def _add(self, name: str, page: QWidget) -> None:
        self._pages.addWidget(page)
        self.tabs.addTab(name)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.connection.close()

    def _run(self) -> None:
        try:
            request = BenchRequest(
                self.tests.tests(), self.tests.plan.section(), new_folder(self.folder), self.tests.armed()
            )
            job = RunTests(request, self.limits.limits(), self.results.earlier)
        except InputError as error:
            self._host.warn(f"Not started. {error}")
            return

        def finished(results: BenchResults) -> None:
            self.tabs.setCurrentIndex(self._pages.indexOf(self.results))
            self.results.show_run(results, request.folder)
            self._host.say(f"Saved the run in {request.folder}")

        self.connection.start(job, finished)

    def _hand_over(self) -> None:
        if setup := self.connection.setup:
            changes = dict(flattened(setup.device.model_dump(mode="json", exclude={"axes"}), "master."))
            if (about := self.connection.about) and about.profile and about.profile.slave_axes:
                changes["master.axes"] = ""  # Or else the console's own would overrule the profile's.
            self.connection.release(then=lambda: self._host.settings.edit(changes))
            self._host.open("Console")

    def _refresh(self) -> None:
        connection = self.connection
        working = connection.busy or connection.connecting
        for widget in (self._progress, self.cancel):
            widget.setVisible(working)
        self._progress.setMaximum(0 if connection.connecting else PROGRESS_STEPS)
        self._doing.setText("Waiting for the device" if connection.connecting else "")
        self.hand_over.setVisible(bool(connection.ready and connection.about and not connection.about.lock_step))
        self._show_state("○ Bench force off" if connection.about else "… Not connected", False)

    def _follow(self, live: Live) -> None:
        if self.connection.about:
            self._progress.setValue(round(live.share * PROGRESS_STEPS))
            self._doing.setText(live.doing)
            self._show_state("● Bench force armed" if live.armed else "○ Bench force off", live.armed)

    def _show_state(self, text: str, armed: bool) -> None:
        if text != self.state.text():
            back, fore = (theme.ORANGE, theme.BACK) if armed else (theme.FIELD, theme.TEXT)
            self.state.setText(text)
            self.state.setStyleSheet(f"background: {back}; color: {fore}; border-radius: 3px; padding: 5px 10px;")
