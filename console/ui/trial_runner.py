"""Runs one scenario as a timed, recorded trial on the operator's window, and then puts the console back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic
from typing import Literal

from PySide6.QtCore import QObject, QTimer, Signal

import drivers
from console.core.errors import InputError
from console.engine.messages import Ended, Refused, Started
from console.engine.session import Failed, Run
from console.protocol.signals import Event
from console.settings.model import Scenario
from console.trials.outcomes import NEVER_STARTED, TIMED_OUT
from console.trials.recorder import check_new
from console.trials.statistics import Figures
from console.trials.watching import VIEWPOINT
from console.ui.jobs import JobRunner
from console.ui.live_run import LiveRun
from console.ui.operator_window import Aids, OperatorWindow

METRICS = "console.trials.metrics:metrics"
_TIME_UP = {TIMED_OUT: "The time for the task ran out.", NEVER_STARTED: "The task was not started in time."}
_TIME_UP_MS = 2500  # Long enough to read that.
_PATIENCE_MS = 3000
_VIEWPOINT_EVERY_S = 0.25
_STOPPED = "The robot is stopped. Press Resume when it is safe, then start again."


@dataclass
class Outcome:
    """How a trial ended."""

    path: Path | None = None  # None if nothing was recorded.
    # A completed trial ran to its own end.
    ending: Literal["completed", "aborted", "failed"] = "completed"
    cause: str = ""  # Of an abort or a failure, or of there being no figures.
    figures: Figures | None = None  # As `metrics` gives them.
    time_limit: str = ""  # "timed out" or "never started", if that is how it reached its own end.
    halts: list[Event] = field(default_factory=list)  # Stops and faults on the way.


@dataclass
class _Trial:
    scenario: Scenario
    path: Path
    done: Callable[[Outcome], None]
    aids: Aids
    arm: bool
    scored: bool
    stops: int
    releases: int
    outcome: Outcome = field(default_factory=Outcome)
    sent: bool = False
    run: Run | None = None
    shown: bool = False
    viewpoint: str = ""  # As last recorded...
    viewpoint_s: float = -inf  # ...and when it last changed.


class TrialRunner(QObject):
    """One trial at a time. Workspaces may use its `jobs` for short work of their own."""

    locked = Signal(bool)  # From `start` until the run has ended. The window locks its settings and tabs.
    began = Signal()  # The operator can see the scene.

    def __init__(self, live: LiveRun, operator: Callable[[], OperatorWindow]) -> None:
        super().__init__()
        self.jobs = JobRunner()
        self._live = live
        self._session = live.session
        self._operator = operator
        self._trial: _Trial | None = None
        self._console: Scenario | None = None
        self._last_run: Run | None = None
        self._blind_run: Run | None = None
        self._restoring = False
        self._closed = False
        self._dead = ""  # Why the servo has gone, if it has.
        live.noticed.connect(self._notice)
        live.frame.connect(self._follow)

    @property
    def busy(self) -> bool:
        """From `start` until the run has ended, which is before it is scored."""
        return self._trial is not None

    @property
    def run(self) -> Run | None:
        """The trial's, once it has started."""
        return self._trial.run if self._trial else None

    @property
    def blind(self) -> bool:
        """From a blind trial's start until its last rows have left the window."""
        if self._trial is not None and self._trial.aids.blind:
            return True
        return self._blind_run is not None and self._blind_run is self._live.run

    @property
    def console_scenario(self) -> Scenario | None:
        """What runs between trials. A trial usually takes its device, robot and safety settings from this."""
        run = self._session.run
        return self._console if self.busy or self._restoring or run is None or run is self._last_run else run.scenario

    def warm_up(self) -> None:
        """Start the scoring process now, so that it need not load during the first trial."""
        self.jobs.preload(METRICS)

    def start(
        self,
        scenario: Scenario,
        path: Path,
        done: Callable[[Outcome], None],
        aids: Aids = Aids(),  # noqa: B008
        arm: bool = False,
        scored: bool = True,
    ) -> None:
        """Raises InputError, or else calls `done` once, after scoring, unless the window closes first.

        A real motor stays off unless `arm` is set. Set it only from a click on a button that says it will arm.
        """
        console = self.console_scenario
        if self.busy:
            raise InputError("A trial is already running.")
        if console is None or self._dead:
            raise InputError(self._dead or "The console has not started yet.")
        if self._session.recorder is not None:
            raise InputError("The console is recording. End that recording first.")
        check_new(path)
        self._console = console
        if self._needs_resume(scenario):
            raise InputError(_STOPPED)
        flags = self._session.flags
        self._trial = _Trial(scenario, path, done, aids, arm, scored, flags.stops, flags.releases)
        self.locked.emit(True)
        if scored:
            self.warm_up()
        self._operator().show_text("Get ready")
        self._operator().present()
        QTimer.singleShot(_PATIENCE_MS, self, partial(self._explain_wait, self._trial))
        run = self._session.run
        if not self._restoring and (run is None or run.end_row is not None):  # No frame will come to send it.
            QTimer.singleShot(0, self, partial(self._send, self._trial))

    def abort(self, cause: str = "ended early") -> None:
        """The recording so far is kept and scored."""
        self._cut_short("aborted", cause)

    def close(self) -> None:
        """The window is closing, so no trial reports its outcome."""
        self._trial = None
        self._closed = True
        self.jobs.close()

    def _explain_wait(self, trial: _Trial) -> None:
        if trial is self._trial and not trial.shown:
            self._operator().show_text("Get ready", "The first run of a task can take up to a minute to load.")

    def _cut_short(self, ending: Literal["aborted", "failed"], cause: str) -> None:
        if (trial := self._trial) is None or trial.outcome.ending != "completed":
            return
        if ending == "aborted" and trial.run is not None and trial.run.end_row is not None:
            return  # It had just reached its own end.
        trial.outcome.ending = ending
        trial.outcome.cause = cause
        if not trial.sent:
            self._finish(trial)
        elif trial.run is not None:
            self._restore()

    def _send(self, trial: _Trial) -> None:
        if trial is not self._trial or trial.sent:
            return
        if self._session.flags.stops != trial.stops:
            self.abort("stopped before it began")
            return
        try:
            if self._needs_resume(trial.scenario):
                raise InputError(_STOPPED)
            if self._live.halted:
                self._session.resume(armed=True)
            self._session.start(trial.scenario, timed=True, record=trial.path)
            trial.sent = True
        except InputError as error:
            self._cut_short("failed", str(error))

    def _needs_resume(self, scenario: Scenario) -> bool:
        """Where there is no motor, starting a trial is deliberate enough to end a stop."""
        masters = (each.master for each in (scenario, self._console) if each is not None)
        return self._live.halted and any(drivers.find(master.driver).physical for master in masters)

    def _follow(self) -> None:
        # The session records whichever run starts next, so a trial waits until no other is on its way.
        if (trial := self._trial) is None or self._restoring:
            return
        if not trial.sent:
            if self._live.run is self._session.run:
                self._send(trial)
        elif trial.run is self._live.run and not trial.shown and self._live.state is not None:
            trial.shown = True
            if not self._operator().isVisible() or self._operator().isMinimized():
                self.abort("the operator's window was closed")
                return
            self._live.steering.grip = False
            self._operator().show_scene(trial.aids)
            trial.viewpoint = self._operator().scene.viewpoint()
            self._session.mark(trial.viewpoint, VIEWPOINT)
            self.began.emit()
        elif trial.shown and trial.arm:
            # Only a frame later, when every view has loaded, and not if force has been cut since the click.
            trial.arm = False
            flags = self._session.flags
            if (flags.stops, flags.releases) == (trial.stops, trial.releases):
                self._session.arm()
        elif trial.shown:
            self._record_viewpoint(trial)

    def _record_viewpoint(self, trial: _Trial) -> None:
        if monotonic() - trial.viewpoint_s < _VIEWPOINT_EVERY_S or not self._operator().shows_scene:
            return
        if (viewpoint := self._operator().scene.viewpoint()) != trial.viewpoint:
            trial.viewpoint = viewpoint
            trial.viewpoint_s = monotonic()
            self._session.mark(viewpoint, VIEWPOINT)

    def _notice(self, notice: object) -> None:
        trial = self._trial
        if isinstance(notice, Failed) and notice.servo_gone:
            self._dead = notice.cause
        if self._restoring and isinstance(notice, Started | Refused):
            self._restoring = False
            if trial is not None and not trial.sent and isinstance(notice, Refused):
                self._send(trial)
        elif trial is None:
            return
        elif isinstance(notice, Failed):
            self._cut_short("failed", notice.cause)
            if self._trial is trial and self._dead:
                self._finish(trial)
        elif trial.sent and trial.run is None:
            self._starting(trial, notice)
        elif trial.run is not None and isinstance(notice, Event) and notice.kind in ("stop", "fault"):
            trial.outcome.halts.append(notice)
        elif trial.run is not None and isinstance(notice, Ended):
            trial.outcome.time_limit = notice.time_limit
            if notice.reason != "finished" and trial.outcome.ending == "completed":
                trial.outcome.ending = "failed"
                trial.outcome.cause = notice.reason
            self._finish(trial)

    def _starting(self, trial: _Trial, notice: object) -> None:
        if isinstance(notice, Refused):
            trial.outcome.ending = "failed"
            trial.outcome.cause = notice.cause
            self._finish(trial)
        elif isinstance(notice, Started):
            self._last_run = self._session.run
            trial.run = self._last_run
            self._blind_run = trial.run if trial.aids.blind else None
            if notice.scenario != trial.scenario:
                trial.outcome.ending = "failed"
                trial.outcome.cause = "another run was just starting"
            if trial.outcome.ending != "completed":
                self._restore()

    def _restore(self) -> None:
        if self._console is not None and not self._restoring:
            self._restoring = True
            self._session.start(self._console)

    def _finish(self, trial: _Trial) -> None:
        self._trial = None
        outcome = trial.outcome
        self._live.steering.grip = False
        if outcome.time_limit:
            self._operator().show_text("Time is up", _TIME_UP[outcome.time_limit])
        else:
            self._operator().show_text("", "One moment…")
        if trial.sent:
            self._restore()
        self.locked.emit(False)
        outcome.path = trial.path if trial.run is not None and trial.path.exists() else None
        if outcome.time_limit:
            QTimer.singleShot(_TIME_UP_MS, self, partial(self._score, trial))
        else:
            self._score(trial)

    def _score(self, trial: _Trial) -> None:
        outcome = trial.outcome
        if self._closed:
            return
        if outcome.path is None or not trial.scored:
            trial.done(outcome)
            return

        def scored(figures: Figures | None, cause: str = "") -> None:
            outcome.figures = figures
            outcome.cause = outcome.cause or cause
            trial.done(outcome)

        self.jobs.submit(METRICS, trial.path, then=scored, failed=lambda cause: scored(None, cause))
