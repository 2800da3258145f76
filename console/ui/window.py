"""The console's window. It only looks in on the servo, so a slow frame costs a frame and never a tick."""

import time
from collections import deque
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QShortcut
from PySide6.QtWidgets import QFrame, QMainWindow, QMenu, QSplitter, QToolButton

from console.control import SCHEMES
from console.engine.emulation import EmulatorProcess
from console.engine.messages import Applied, Ended, Refused, Started
from console.engine.session import Failed, Run, Saved, Session
from console.engine.states import State
from console.errors import InputError
from console.settings import scenario as scenarios
from console.settings.model import MotionSettings, Scenario
from console.signals import Event
from console.trials import statistics
from console.ui.form import FormDialog
from console.ui.history import History
from console.ui.link_panel import CUT_S
from console.ui.plots import Plots
from console.ui.results import Results
from console.ui.safety_bar import SafetyBar
from console.ui.scene import Scene
from console.ui.settings_panel import SettingsPanel
from console.ui.widgets import STRETCH, button, choose_file, column, holding, label, row
from resources import bundled

_FRAME_MS = 16
_FIGURES_S = 0.25
_HEALTH_S = 10.0
_SCENARIOS = ["Scenarios (*.toml)"]


class Window(QMainWindow):
    def __init__(self, session: Session, scenario: Scenario, timed: bool = False) -> None:
        """A timed window closes when its run ends."""
        super().__init__()
        self.setWindowTitle("Farhand")
        self.session, self.notices = session, list[object]()
        self.folder = user_documents_path() / "Farhand"
        self.run: Run | None = None
        self.history: History | None = None
        self.frames_s: deque[float] = deque([time.perf_counter()], maxlen=120)
        self._timed, self._next_row, self._figures_s, self._link_changed_s = timed, 0, 0.0, 0.0
        self._last_recording: Path | None = None
        self._emulator: EmulatorProcess | None = None
        self._emulator_starting = False
        self.settings, self.scene, self.plots = SettingsPanel(scenario), Scene(), Plots()
        self.safety, self.results = SafetyBar(session), Results(self, self.folder)
        self._build()
        self.settings.changed.connect(session.apply)
        self.settings.invalid.connect(self._refuse)
        self.settings.emulator_wanted.connect(self._start_emulator)
        self.settings.link.cut.connect(lambda: session.cut_link(CUT_S))
        for keys, action in (("Ctrl+S", self._save), ("Ctrl+R", self.record.click), ("P", self.plots.pause.click)):
            QShortcut(keys, self, action)
        self.scene.set_scenario(scenario)
        self.scene.take_keys()
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._frame)
        self._timer.start()

    def _build(self) -> None:
        files, menu = QToolButton(), QMenu(self)
        menu.addAction("Open…", "Ctrl+O", self._open)
        menu.addAction("Save as…", self._save)
        menu.addSection("Bundled")
        for name in bundled("scenarios"):
            menu.addAction(name, lambda name=name: self.open_scenario(name))
        files.setText("Scenario ▾")
        files.setMenu(menu)
        files.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.record = button("● Record", self._toggle_recording, f"Into {self.folder} (Ctrl+R)", "record")
        results = button("Results…", lambda: self.results.open_recording(self._last_recording), "Metrics and export")
        self._who, self.take_over = label(name="muted"), button("Take over with the mouse", self._take_over, name="primary")
        self.notice, self._notice_text = QFrame(), label(wrap=True)
        self._revert = button("Undo my change", self._undo)
        self.notice.setObjectName("notice")
        notice = row(self._notice_text, self._revert, button("Dismiss", self.notice.hide), margin=6)
        notice.setStretch(0, 1)
        self.notice.setLayout(notice)
        self.notice.hide()
        splitter = QSplitter(handleWidth=1)
        for index, (part, stretch) in enumerate(((self.settings, 0), (self.scene, 3), (self.plots, 2))):
            splitter.addWidget(part)
            splitter.setStretchFactor(index, stretch)
        splitter.setSizes([self.settings.minimumWidth(), 600, 440])
        bar = row(files, self.record, results, STRETCH, self._who, self.take_over, STRETCH, self.safety, margin=8)
        layout = column(bar, self.notice, QFrame(frameShape=QFrame.Shape.HLine), spacing=0)
        layout.addWidget(splitter, 1)
        self.setCentralWidget(holding(layout))
        self._status, self.health = label("Starting. The first start compiles the loop, which takes a while."), label()
        self.statusBar().addWidget(self._status, 1)
        self.statusBar().addPermanentWidget(self.health)
        self._status.setMinimumWidth(1)
        if self._timed:
            files.setEnabled(False)
            self.record.setEnabled(False)
            self.settings.lock_restarts()

    def open_scenario(self, source: str | Path) -> None:
        try:
            scenario = scenarios.load(source)
        except InputError as error:
            self._tell(str(error))
            return
        self.settings.show_scenario(scenario)
        self.session.start(scenario)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._timer.stop()
        self.session.stop()
        self.results.close()
        self.scene.solid.close_renderer()
        self._end_emulator()

    def _frame(self) -> None:
        session, now_s = self.session, time.perf_counter()
        session.beat(self.run)
        while session.notices:
            self._notice(session.notices.popleft())
        self._connect_emulator()
        if session.run is not self.run and session.run is not None:
            self._begin(session.run)
        if self.run is None or self.history is None:
            return
        rows, self._next_row = session.rows(self.run, self._next_row)
        self.history.extend(rows)
        if not len(latest := self.history.last(0)):
            return
        self.safety.show_state(State(latest["state"][-1]) if self.run.end_row is None else None, self.run.physical)
        self.scene.follow(self.history, self.run.scenario, now_s - self.frames_s[-1])
        session.point(tuple(self.scene.steering.position_m), self.scene.steering.buttons)
        self.plots.follow(self.history)
        self.frames_s.append(now_s)
        if now_s - self._figures_s > _FIGURES_S:
            self._figures_s = now_s
            self._show_figures(self.run, self.history)

    def _begin(self, run: Run) -> None:
        self.scene.set_scenario(run.scenario)
        self.scene.repaint()  # The first frame is slow, and must not count as a frozen window.
        self.run, self.history, self._next_row, self._link_changed_s = run, History(run.layout), run.first_row, 0.0

    def _show_figures(self, run: Run, history: History) -> None:
        rows = history.last(_HEALTH_S)
        loop = statistics.timing(rows)
        fps = (len(self.frames_s) - 1) / (self.frames_s[-1] - self.frames_s[0])
        self.health.setText(
            f"Round trip {1000 * rows['round_trip_s'][-1]:.0f} ms  |  Loop {loop['rate_hz'] or 0:.0f} Hz, "
            f"{loop['skipped_or_late_percent']:.2f}% skipped or late, {loop['compute_mean_us']:.0f} µs a tick"
            f"  |  Window {fps:.0f} fps "
        )
        self.plots.read_out()
        if self.settings.link.isVisible():
            span_s = min(_HEALTH_S, max(rows["t_s"][-1] - self._link_changed_s, 0.0))
            self.settings.link.show_figures(history.last(span_s), run.header["requested_link"])
        recorder = self.session.recorder
        self.record.setText(f"■ End recording, {recorder.duration_s:.0f} s" if recorder else "● Record")

    def _notice(self, notice: object) -> None:
        if self._timed:
            self.notices.append(notice)
            if isinstance(notice, Ended | Failed) or (isinstance(notice, Refused) and self.session.run is None):
                self.close()
        if isinstance(notice, Started | Applied):
            self._show_running(notice)
        elif isinstance(notice, Refused):
            self._refuse(notice.cause)
        elif isinstance(notice, Failed):
            self._tell(notice.cause)
        elif isinstance(notice, Saved):
            self._last_recording = notice.path
            self._status.setText(f"Saved {notice.duration_s:.1f} s to {notice.path}")
        elif isinstance(notice, Event):
            if notice.kind == "fault":
                self._tell(f"Force was cut and the robot is held: {notice.text}. Resume when it is safe.")
            elif notice.kind == "state" and not self._revert.isVisible():
                self.notice.hide()
            elif notice.kind == "setting" and '"link.' in notice.text:
                self._link_changed_s = notice.t_s

    def _show_running(self, news: Started | Applied) -> None:
        scenario, limits = news.scenario, news.header["device_limits"]
        if self._revert.isVisible() or isinstance(news, Started):
            self.notice.hide()
        if self.run is None:
            self._status.clear()
        if self.run is None or self._scheme != scenario.control.scheme:
            self._scheme = scenario.control.scheme
            self.plots.suit(SCHEMES[self._scheme].signal)
        driver = scenario.master.driver
        self._who.setText("A simulated operator is driving" if driver == "simulated" else f"Master: {driver}")
        self.take_over.setVisible(driver in ("simulated", "replay"))
        self.settings.limits.setText(
            f"In force: at most {limits['force_n']:g} N, {limits['stiffness_n_m']:g} N/m and "
            f"{limits['force_rate_n_s']:g} N/s at the device, with force scale {limits['force_scale']:g}."
        )

    def _tell(self, text: str, undoable: bool = False) -> None:
        self._notice_text.setText(f"⚠  {text}")
        self._revert.setVisible(undoable and self.run is not None)
        self.notice.show()

    def _refuse(self, cause: str) -> None:
        self._tell(f"Not applied. {cause}", undoable=True)
        if self.run is None:
            self._status.clear()

    def _undo(self) -> None:
        if self.run is not None:
            self.settings.show_scenario(self.run.scenario)
            self.session.apply(self.run.scenario)

    def _take_over(self) -> None:
        self.settings.edit({"master.driver": "pointer"})
        self.scene.take_keys()

    def _open(self) -> None:
        if not self._timed and (path := choose_file(self, "Open a scenario", _SCENARIOS)):
            self.open_scenario(path)

    def _save(self) -> None:
        try:
            scenario = self.settings.scenario()
            if path := choose_file(self, "Save the scenario", _SCENARIOS, save=True):
                scenarios.save(scenario, path)
                self._status.setText(f"Saved the scenario to {path}")
        except InputError as error:
            self._tell(f"Not saved. {error}")

    def _toggle_recording(self) -> None:
        if self.session.recorder:
            self.session.end_recording()
            return
        stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
        paths = (self.folder / f"{stamp}{f'_{n}' if n > 1 else ''}.mcap" for n in count(1))
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.session.record(path := next(path for path in paths if not path.exists()))
            self._status.setText(f"Recording to {path}")
        except (InputError, OSError) as error:
            self._tell(f"Not recording. {error}")

    def _start_emulator(self) -> None:
        def about(motion: MotionSettings) -> str:
            return "The device replays this file." if motion.file else "With no file, a simulated hand moves it."

        if motion := FormDialog(self, "Emulated serial device", MotionSettings(), about).ask():
            self._end_emulator()
            self._emulator, self._emulator_starting = EmulatorProcess(motion), True
            self._status.setText("Starting the emulator…")

    def _connect_emulator(self) -> None:
        if self._emulator is None or not self._emulator_starting:
            return
        try:
            if port := self._emulator.port():
                self._emulator_starting = False
                self._status.setText(f"The emulator is on {port}")
                self.settings.edit({"master.driver": "serial", "master.port": port})
        except InputError as error:
            self._end_emulator()
            self._status.clear()
            self._tell(f"The emulator did not start. {error}")

    def _end_emulator(self) -> None:
        if self._emulator is not None:
            self._emulator.close()
            self._emulator = None
