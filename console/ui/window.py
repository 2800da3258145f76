"""The console's window. It only looks in on the servo, so a slow frame costs a frame and never a tick."""

import time
from collections import deque
from contextlib import suppress

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QShortcut
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter

from console.core.errors import InputError
from console.engine import clock, log
from console.engine.messages import Applied, Ended, Refused, Started
from console.engine.session import Failed, Run, Saved, Session
from console.protocol.signals import Event
from console.schemes.registry import SCHEMES
from console.settings.model import Scenario
from console.ui.emulator_launcher import EmulatorLauncher
from console.ui.health_line import HealthLine
from console.ui.help import Help
from console.ui.history import History
from console.ui.host import Host
from console.ui.link_panel import CUT_S
from console.ui.live_run import LiveRun
from console.ui.notice import Notice
from console.ui.operator_window import OperatorWindow
from console.ui.parking import ask_if_unparked
from console.ui.plots.live import LivePlots
from console.ui.record_bar import RecordBar
from console.ui.safety_bar import SafetyBar
from console.ui.scenario_menu import ScenarioMenu
from console.ui.scene import Scene
from console.ui.settings_panel import SettingsPanel
from console.ui.trial_runner import TrialRunner
from console.ui.widgets import STRETCH, button, column, container, label, let_shrink, row
from console.ui.workspaces import Workspaces

_FRAME_MS = 16
_BEHIND_MS = 50  # A frame, behind a dialog.
_FIGURES_S = 0.25
_HEALTH_S = 10.0
_TIMED_FRAMES = 120
_NARROWEST_VIEW_PX = 240


class Window(QMainWindow):
    """The tabs and the safety bar, and the frame timer that drives everything live."""

    closing = Signal()

    def __init__(self, session: Session, scenario: Scenario, timed: bool = False) -> None:
        """A timed window closes when its run ends."""
        super().__init__()
        self.setWindowTitle("Farhand")
        self.session = session
        self.notices = list[object]()
        self._operator: OperatorWindow | None = None
        self._help: Help | None = None
        self._scheme = ""
        self.frames_s: deque[float] = deque(maxlen=_TIMED_FRAMES)
        self._timed = timed
        self._figures_s = 0.0
        self._link_changed_s = 0.0
        self.settings = SettingsPanel(scenario)
        self.scene = Scene()
        self.plots = LivePlots()
        self.live = LiveRun(session, self.scene.steering)
        self.live.frame.connect(self._follow)
        self.trials = TrialRunner(self.live, self.operator)
        self.trials.locked.connect(self._lock)
        self.safety = SafetyBar(session)
        self.notice = Notice(self._undo)
        self.reminder = Notice(self._undo)  # Unlike the other, it stays until it is dismissed.
        self._status = label()
        self.say = self._status.setText
        self.scenarios = ScenarioMenu(self.settings, session, self.notice.tell, self.say, self.reminder.tell)
        self.recording = RecordBar(session, self.settings.scenario, self.notice.tell, self.say)
        self._emulator = EmulatorLauncher(self.settings, self.notice.tell, self.say)
        self._build()
        self.settings.changed.connect(self._apply)
        self.recording.review_wanted.connect(lambda path: self.workspaces.open("Review").open_recording(path))
        self.settings.restart_wanted.connect(self._restart)
        self.settings.invalid.connect(self._refuse)
        self.settings.invalid.connect(lambda cause: log.note(Refused(cause)))
        self.live.noticed.connect(self._log)
        self.settings.link.cut.connect(lambda: session.cut_link(CUT_S))
        self.settings.plan.send.connect(session.send_plan)
        self.settings.plan.abort.connect(session.abort_plan)
        self.scene.steering.picked = self.settings.plan.add_point
        QShortcut("P", self, self.plots.pause.click)
        QShortcut("F1", self, self.help.click)
        self.scene.set_scenario(scenario)
        self.scene.set_hint("Starting. The first start compiles the loop, which takes under a minute.")
        self.scene.take_keys()
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._frame)
        self._timer.start()

    @property
    def run(self) -> Run | None:
        """The one on show."""
        return self.live.run

    @property
    def history(self) -> History | None:
        """The latest rows of the run on show."""
        return self.live.history

    def operator(self) -> OperatorWindow:
        """The operator's window, made when it is first wanted."""
        if self._operator is None:
            self._operator = OperatorWindow(self.live, self)
        return self._operator

    def _build(self) -> None:
        self._who = label(name="muted")
        self.take_over = button("Take over", self._take_over, "Drive with the mouse", "primary")
        tools = container(row(self.scenarios, self.recording, margin=8, spacing=3))
        tools.setStyleSheet("QPushButton, QToolButton { padding: 4px 6px; }")
        self._controls = container(column(tools, label(name="rule"), self.settings, spacing=0))
        splitter = QSplitter(handleWidth=1)
        for index, (part, stretch) in enumerate(((self._controls, 0), (self.scene, 3), (self.plots, 2))):
            splitter.addWidget(part)
            splitter.setStretchFactor(index, stretch)
        splitter.setSizes([self.settings.minimumWidth(), 600, 440])
        self.scene.raise_()  # Painted last, which gives its renderer time.
        host = Host(
            session=self.session,
            settings=self.settings,
            warn=self.notice.tell,
            say=self.say,
            recordings=self.recording,
            open=lambda name: self.workspaces.open(name),
            live=self.live,
            operator=self.operator,
            trials=self.trials,
        )
        self.workspaces: Workspaces = Workspaces(splitter, host)
        driving = container(row(self._who, self.take_over))
        self.workspaces.currentChanged.connect(lambda: driving.setVisible(self.workspaces.currentWidget() is splitter))
        self.help = button("Help", self._show_help, "Shortcuts, the version and the log (F1)")
        self.help.setStyleSheet("QPushButton { padding: 4px 6px; }")
        self.workspaces.tabs.setStyleSheet("QTabBar::tab { padding: 7px 5px; }")
        bar = row(self.workspaces.tabs, self.help, STRETCH, driving, STRETCH, self.safety, margin=8)
        layout = column(bar, self.reminder, self.notice, label(name="rule"), spacing=0)
        layout.addWidget(self.workspaces, 1)
        self.setCentralWidget(container(layout))
        self.health = HealthLine()
        self.statusBar().addWidget(self._status, 1)
        self.statusBar().addPermanentWidget(self.health)
        # On a small screen these give way, so that STOP never leaves it.
        let_shrink(self._status, self._who, self.health)
        for view in (self.scene, self.plots):
            view.setMinimumWidth(_NARROWEST_VIEW_PX)
        if self._timed:
            self.workspaces.tabs.hide()
            self.scenarios.setEnabled(False)
            self.recording.setEnabled(False)
            self.help.setEnabled(False)
            self.settings.lock_restarts()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._timer.stop()
        self.session.stop()
        self.closing.emit()
        if self._help is not None:
            self._help.close()
        self.scene.solid.close_renderer()
        self._emulator.close()
        self.workspaces.close_all()
        self.trials.close()
        if self._operator is not None:
            self._operator.scene.solid.close_renderer()
            self._operator.close()

    def _pace(self) -> None:
        """Behind a dialog, the cores go to its job, unless a person may still be driving."""
        driven = self.run is not None and (self.run.physical or self.trials.busy)
        frame_ms = _BEHIND_MS if QApplication.activeModalWidget() and not driven else _FRAME_MS
        if frame_ms != self._timer.interval():
            self._timer.setInterval(frame_ms)

    def _frame(self) -> None:
        session = self.session
        now_s = time.perf_counter()
        run = session.run  # Before the notices, so that a trial knows its run by that run's first frame.
        self.live.beat()
        while session.notices:
            self._notice(notice := session.notices.popleft())
            self.live.noticed.emit(notice)
        self._emulator.poll()
        if run is not self.run and run is not None:
            self._begin(run)
        if not self.live.advance(now_s - self.frames_s[-1] if self.frames_s else 0.0):
            return
        self.frames_s.append(now_s if self.frames_s else time.perf_counter())  # A run's first frame loads its world.
        if now_s - self._figures_s > _FIGURES_S and self.run and self.history:
            self._figures_s = now_s
            self._pace()
            self._show_figures(self.run, self.history)

    def _follow(self) -> None:
        if self.run is None or self.history is None:
            return
        self.safety.show_state(self.live.state, self.run.physical)
        other_device = self.workspaces.drives_own_device and not self.run.physical
        self.safety.set_aside(other_device)
        self.health.setHidden(other_device)
        plan = self.settings.plan
        self.scene.steering.picking = plan.picking and self.scene.isVisible()
        if self.trials.blind:  # Its last rows stay if the console's own run cannot start again.
            return
        self.live.draw(self.scene, plan.orders.index if plan.isVisible() else None)
        if self.plots.isVisible():
            self.plots.follow(self.history)

    def _begin(self, run: Run) -> None:
        if run.header["scheduling"] != clock.REAL_TIME:
            clock.give_way()
        self.live.begin(run)
        self.frames_s.clear()
        self._link_changed_s = 0.0

    def _lock(self, locked: bool) -> None:
        """Nothing may change a trial, take its device or hold up its window."""
        for part in (self._controls, self.take_over, self.workspaces.tabs, self.help):
            part.setEnabled(not locked)
        if locked and self._help is not None:
            self._help.close()
        if not locked and (scenario := self.trials.console_scenario):
            self.settings.show_scenario(scenario)

    def _apply(self, scenario: Scenario) -> None:
        if not self.trials.busy:
            self.session.apply(scenario)

    def _show_figures(self, run: Run, history: History) -> None:
        rows = history.last(_HEALTH_S)
        self.health.show_figures(rows, self.frames_s, self.session.recorder is not None, self.trials.blind)
        self.recording.refresh()
        if self.trials.blind:
            return
        self.plots.read_out()
        if self.settings.predicting.isVisible():
            running = ", ".join(f"{told['name']} for {use}" for use, told in run.header["predictors"].items())
            late = f" Forecasts late from a worker: {late}." if (late := rows["forecasts_late"][-1]) else ""
            self.settings.predicting.setText(f"Running: {running}.{late}")
        if self.settings.link.isVisible():
            span_s = min(_HEALTH_S, max(rows["t_s"][-1] - self._link_changed_s, 0.0))
            self.settings.link.show_figures(history.last(span_s), run.header["requested_link"])

    def _log(self, notice: object) -> None:
        blind = isinstance(notice, Refused) and self.trials.blind and self.trials.busy
        log.note(Refused("a blinded trial, whose cause the Study tab has") if blind else notice)

    def _notice(self, notice: object) -> None:
        if self._timed:
            self.notices.append(notice)
            if isinstance(notice, Ended | Failed) or (isinstance(notice, Refused) and self.session.run is None):
                self.close()
        if isinstance(notice, Started | Applied):
            self._show_running(notice)
        elif isinstance(notice, Refused) and not self.trials.busy:
            self._refuse(notice.cause)
            if not self._timed:
                ask_if_unparked(self, self.settings.driver, notice.cause, self._start_parked)
        elif isinstance(notice, Failed):
            self.notice.tell(notice.cause)
        elif isinstance(notice, Saved) and not self.trials.busy:
            self.recording.saved(notice)
        elif isinstance(notice, Event):
            self._show_event(notice)

    def _show_event(self, event: Event) -> None:
        if event.kind == "fault":
            self.notice.tell(f"Force was cut and the robot is held: {event.text}. Resume when it is safe.")
        elif event.kind == "state" and not self.notice.is_refusal:
            self.notice.hide()
        elif event.kind == "view" and event.text.startswith("back"):
            frozen_s = self.session.flags.frozen_s
            self.say(f"The view froze for {frozen_s:.1f} s. The robot held still, and ignored the hand meanwhile.")
        elif event.kind in ("overload", "task") and not (self.trials.busy and self.trials.blind):
            self.say(f"{event.text[0].upper()}{event.text[1:]}.")
        elif event.kind == "unarmed":
            self.notice.tell("Force was not armed, because the view was frozen. Click Arm force again.")
        elif event.kind == "plan":
            self.settings.plan.status.setText(f"Plan {event.text}.")
        elif event.kind == "setting" and '"link.' in event.text:
            self._link_changed_s = event.t_s

    def _show_running(self, news: Started | Applied) -> None:
        scenario = news.scenario
        limits = news.header["device_limits"]
        if self.notice.is_refusal or isinstance(news, Started):
            self.notice.hide()
        if isinstance(news, Started) and news.header["device"].get("profile_note"):
            self.notice.tell(news.header["device"]["profile_note"])
        if self.trials.busy and self.trials.blind:  # The plots would keep the chart of its scheme.
            return
        if self._scheme != scenario.control.scheme:
            self._scheme = scenario.control.scheme
            self.plots.choose_last(SCHEMES[self._scheme].plot.name)
        driver = scenario.master.driver
        master = f"Simulated: {driver} emulator" if news.header["device"].get("emulated") else f"Master: {driver}"
        self._who.setText("Simulated operator" if driver == "simulated" else master)
        self.take_over.setVisible(driver in ("simulated", "replay"))
        self.settings.limits.setText(
            f"In force: at most {limits['force_n']:g} N, {limits['stiffness_n_m']:g} N/m and "
            f"{limits['force_rate_n_s']:g} N/s at the device, with force scale {limits['force_scale']:g}."
        )

    def _refuse(self, cause: str) -> None:
        self.notice.refuse(cause, can_undo=self.run is not None)
        self.scene.set_hint("")

    def _undo(self) -> None:
        if scenario := self.trials.console_scenario:  # The last run may have been a trial.
            self.settings.show_scenario(scenario)
            self._apply(scenario)

    def _show_help(self) -> None:
        self._help = self._help or Help(self)
        self.live.beat()
        self._help.show()
        self._help.raise_()

    def _restart(self) -> None:
        if (scenario := self.trials.console_scenario) and not self.trials.busy:
            self.session.start(scenario)

    def _start_parked(self) -> None:
        with suppress(InputError):  # The panel is already showing why.
            self.session.start(self.settings.scenario(), parked=True)

    def _take_over(self) -> None:
        self.settings.edit({"master.driver": "pointer"})
        self.scene.take_keys()
