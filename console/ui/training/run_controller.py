"""Starts runs and files them, and tells the trainee what comes next."""

import secrets
from functools import partial

from PySide6.QtCore import QObject, Signal

from console.core.errors import InputError
from console.tasks.registry import instructions
from console.trials.statistics import Figures
from console.ui.operator_window import Aids
from console.ui.readiness import Needs, checks
from console.ui.training.state import TrainingState
from console.ui.trial_runner import METRICS, Outcome
from console.ui.widgets import button
from console.workflows.readiness import Verdict
from console.workflows.training import wording
from console.workflows.training.progress import scenario_for
from console.workflows.training.records import TrainingRun

DEVICE = "device"
_FADE = 0.25
_SEEDS = 2**31


class RunController(QObject):
    """One run at a time. It also scores any that were left unscored when Farhand last closed."""

    starting = Signal(str)  # What the trainer's view is headed with.
    filed = Signal()
    idle = Signal()

    def __init__(self, state: TrainingState) -> None:
        super().__init__()
        self._state = state
        self._host = state.host
        self.run: TrainingRun | None = None  # From its start until it is filed.
        self.ghost = 0.0
        self._briefed: object = None
        self._said: tuple[str, str] | None = None
        self._closed = False
        self._start = button("Start", self.start, name="primary")
        state.changed.connect(self._keep_briefing_true)
        self._host.live.noticed.connect(self._keep_briefing_true)  # The device may have changed.
        self._host.trials.began.connect(self._began)
        for run in state.store.unsettled():
            self._recover(run)

    @property
    def has_motor(self) -> bool:
        """Whether the console's device is a physical one."""
        run = self._host.session.run
        return bool(run and run.physical)

    def needs(self) -> Needs:
        """Those of the next level, or with none those of the whole course."""
        levels = [found[1].level] if (found := self._state.next_run()) else self._state.classroom.course.levels
        return Needs(self._state.store.folder, [x.task.name for x in levels], max(x.longest_s for x in levels))

    def start(self, arm: bool = False) -> None:
        """Start the next run, or warn why not. Set `arm` only from a button that says it will arm a motor."""
        state = self._state
        host = self._host
        console = self._host.trials.console_scenario
        if (found := state.next_run()) is None or console is None or self.run or host.trials.busy:
            return
        history, at = found
        with state.trying("Not started."):
            if faults := [check.text for check in checks(host, self.needs()) if check.verdict == Verdict.NOT_READY]:
                raise InputError(" ".join(faults))
            state.library.pin(state.course)
            kept = state.store.course_settings(state.course)
            scenario = scenario_for(at.level, at.next, console, secrets.randbelow(_SEEDS), kept)
            if not history.simulated:
                state.store.remember(DEVICE, console.master.model_dump_json(exclude_defaults=True))
            run = state.store.begin(history.trainee.id, state.course, at.level, at.next, scenario, history.simulated)
            self.run = run
            self.ghost = run.ghost
            try:
                host.trials.start(scenario, state.store.recording(run), self._done, Aids(opacity=run.ghost), arm)
            except InputError:
                self.run = None
                state.store.discard(run)
                raise
            host.operator().caption.setText(title := f"{history.name}  ·  {at.level.title}")
            self.starting.emit(title)
        if self.run is None:
            host.operator().step_aside()  # The reason is in the console's window.

    def fade(self) -> None:
        """A step fainter, and from none back to the run's own. Never stronger than that, so a pass still counts."""
        if self.run is not None and self.run.ghost:
            self.ghost = max(self.ghost - _FADE, 0.0) if self.ghost else self.run.ghost
            self._host.operator().set_aids(Aids(opacity=self.ghost))
            self._record_ghost()

    def brief(self, after: TrainingRun | None = None) -> None:
        """Put the last result and the next run's instructions on the operator's window."""
        operator = self._host.operator()
        parts = []
        if after is not None:
            lines = [wording.term_line(after, term) for term in wording.run_terms(after)]
            lines = lines or [f"{wording.titled(n)}: {wording.score_of(after, n)}" for n in ("time_s", "errors")]
            parts.append("\n".join([f"Last run, {after.level_title}: {wording.verdict(after)}", *lines]))
        self._briefed = self._plan()
        if (found := self._state.next_run()) is None:
            operator.caption.clear()
            self._said = ("That is all for now" if self._state.history else "", "\n\n".join(parts))
            operator.show_text(*self._said)
            return
        history, at = found
        condition = wording.condition(at.next.round_trip_ms, at.next.ghost, at.level.delay.also).capitalize()
        parts += [instructions(at.level.task), at.level.note, f"{condition}. {wording.goal(at.level)}"]
        operator.caption.setText(history.name)
        self._said = (at.level.title, "\n\n".join(filter(None, parts)))
        operator.show_text(*self._said, None if self.has_motor else self._start)  # A motor is the trainer's to arm.

    def close(self) -> None:
        """Take the instructions off the operator's window."""
        if self._is_briefing():
            self._host.operator().show_text("")
        self._closed = True

    def _began(self) -> None:
        if self.run is not None and 0 < self.ghost < 1:  # The recorded settings say only whether there is one.
            self._record_ghost()

    def _record_ghost(self) -> None:
        self._host.session.mark(wording.ghost(self.ghost).capitalize(), "ghost")

    def _is_briefing(self) -> bool:
        return not self._closed and self._said is not None and self._host.operator().words == self._said

    def _plan(self) -> object:
        found = self._state.next_run()
        return self._state.chosen, found and (found[0].name, found[1].level, found[1].next, self.has_motor)

    def _keep_briefing_true(self, *_: object) -> None:
        """So that Start never begins another run than the one described, and nobody reads the last trainee's result."""
        if self._is_briefing() and self._briefed != self._plan() and not self._host.trials.busy:
            self.brief()

    def _done(self, outcome: Outcome) -> None:
        state = self._state
        run = self.run
        self.run = None
        if run is None:
            return
        if outcome.path is None:
            state.do("Not removed.", partial(state.store.discard, run))
            self._host.warn(f"The run did not start: {outcome.cause}")
        else:
            with state.trying("The recording is safe, and will be scored when this folder is next opened."):
                state.store.settle(run, outcome.figures, outcome.cause, outcome.ending == "aborted")
                run = state.store.run(run.id)
            state.chosen = (run.trainee, bool(run.simulated))
            state.debriefed = run.id
            state.picked = None
            state.reload()
            self.filed.emit()
        if not self._host.trials.busy:
            self.brief(run if outcome.path else None)
            self._host.operator().step_aside()
        self.idle.emit()

    def _recover(self, run: TrainingRun) -> None:
        state = self._state

        def settle(figures: Figures | None, cause: str = "Farhand closed before this run was scored.") -> None:
            # Another console may have been in the middle of it, and has scored it since.
            if self._closed or run.id not in (each.id for each in state.store.unsettled()):
                return
            state.do("Not recovered.", partial(state.store.settle, run, figures, cause))
            if figures is not None:
                self._host.say(f"Recovered the run of {run.when:%Y-%m-%d %H:%M}, which had not been scored.")

        self._host.trials.jobs.submit(METRICS, state.store.recording(run), then=settle, failed=partial(settle, None))
