"""Starts runs and files them, and tells the trainee what comes next."""

import secrets
from functools import partial

from PySide6.QtCore import QObject, Signal

from console.core.errors import InputError
from console.tasks import instructions
from console.trials.statistics import Figures
from console.ui.operator_window import Aids
from console.ui.readiness import Needs, checks
from console.ui.training.desk import Desk
from console.ui.trial_runner import METRICS, Outcome
from console.ui.widgets import button
from console.workflows.readiness import Verdict
from console.workflows.training import wording
from console.workflows.training.progress import scenario_for
from console.workflows.training.records import Attempt

DEVICE = "device"
_FADE = 0.25


class Coach(QObject):
    starting = Signal(str)  # What the trainer's view is headed with.
    filed = Signal()
    idle = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._host = desk.host
        self.run: Attempt | None = None  # From its start until it is filed.
        self.ghost = 0.0
        self._briefed: object = None
        self._said: tuple[str, str] | None = None
        self._closed = False
        self._start = button("Start", self.start, name="primary")
        desk.changed.connect(self._keep_briefing_true)
        self._host.live.noticed.connect(self._keep_briefing_true)  # The device may have changed.
        self._host.trials.began.connect(self._began)
        for run in desk.store.unsettled():
            self._recover(run)

    @property
    def has_motor(self) -> bool:
        run = self._host.session.run
        return bool(run and run.physical)

    def needs(self) -> Needs:
        levels = [found[1].level] if (found := self._desk.next_run()) else self._desk.room.course.levels
        return Needs(self._desk.store.folder, [x.task.name for x in levels], max(x.longest_s for x in levels))

    def start(self, arm: bool = False) -> None:
        desk = self._desk
        host = self._host
        console = self._host.trials.console_scenario
        if (found := desk.next_run()) is None or console is None or self.run or host.trials.busy:
            return
        track, at = found
        with desk.trying("Not started."):
            if faults := [check.text for check in checks(host, self.needs()) if check.verdict == Verdict.NOT_READY]:
                raise InputError(" ".join(faults))
            desk.library.pin(desk.course)
            scenario = scenario_for(at.level, at.next, console, secrets.randbelow(2**31))
            if not track.simulated:
                desk.store.remember(DEVICE, console.master.model_dump_json(exclude_defaults=True))
            run = desk.store.begin(track.trainee.id, desk.course, at.level, at.next, scenario, track.simulated)
            self.run, self.ghost = run, run.ghost
            try:
                host.trials.start(scenario, desk.store.recording(run), self._done, Aids(opacity=run.ghost), arm)
            except InputError:
                self.run = None
                desk.store.discard(run)
                raise
            host.operator().caption.setText(title := f"{track.name}  ·  {at.level.title}")
            self.starting.emit(title)
        if self.run is None:
            host.operator().step_aside()  # The reason is in the console's window.

    def fade(self) -> None:
        """A step fainter, and from none back to the run's own. Never stronger than that, so a pass still counts."""
        if self.run is not None and self.run.ghost:
            self.ghost = max(self.ghost - _FADE, 0.0) if self.ghost else self.run.ghost
            self._host.operator().set_aids(Aids(opacity=self.ghost))
            self._record_ghost()

    def brief(self, after: Attempt | None = None) -> None:
        """Put the last result and the next run's instructions on the operator's window."""
        operator = self._host.operator()
        parts = []
        if after is not None:
            lines = [wording.term_line(after, term) for term in wording.run_terms(after)]
            lines = lines or [f"{wording.titled(n)}: {wording.score_of(after, n)}" for n in ("time_s", "errors")]
            parts.append("\n".join([f"Last run, {after.level_title}: {wording.verdict(after)}", *lines]))
        self._briefed = self._plan()
        if (found := self._desk.next_run()) is None:
            operator.caption.clear()
            self._said = ("That is all for now" if self._desk.track else "", "\n\n".join(parts))
            operator.show_text(*self._said)
            return
        track, at = found
        condition = wording.condition(at.next.round_trip_ms, at.next.ghost, at.level.delay.also).capitalize()
        parts += [instructions(at.level.task), at.level.note, f"{condition}. {wording.goal(at.level)}"]
        operator.caption.setText(track.name)
        self._said = (at.level.title, "\n\n".join(filter(None, parts)))
        operator.show_text(*self._said, None if self.has_motor else self._start)  # A motor is the trainer's to arm.

    def close(self) -> None:
        if self._is_briefing():
            self._host.operator().show_text("")
        self._closed = True

    def _began(self) -> None:
        if self.run is not None and 0 < self.ghost < 1:  # The recorded settings say only whether there is one.
            self._record_ghost()

    def _record_ghost(self) -> None:
        self._host.session.mark(wording.ghost(self.ghost).capitalize(), "ghost")

    def _is_briefing(self) -> bool:
        return not self._closed and self._host.operator().words == self._said is not None

    def _plan(self) -> object:
        found = self._desk.next_run()
        return self._desk.chosen, found and (found[0].name, found[1].level, found[1].next, self.has_motor)

    def _keep_briefing_true(self, *_: object) -> None:
        """So that Start never begins another run than the one described, and nobody reads the last trainee's result."""
        if self._is_briefing() and self._briefed != self._plan() and not self._host.trials.busy:
            self.brief()

    def _done(self, outcome: Outcome) -> None:
        desk = self._desk
        run = self.run
        self.run = None
        if run is None:
            return
        if outcome.path is None:
            desk.do("Not removed.", partial(desk.store.discard, run))
            self._host.warn(f"The run did not start: {outcome.cause}")
        else:
            with desk.trying("The recording is safe, and will be scored when this folder is next opened."):
                desk.store.settle(run, outcome.figures, outcome.cause, outcome.ending == "aborted")
                run = desk.store.run(run.id)
            desk.chosen = (run.trainee, bool(run.simulated))
            desk.debriefed = run.id
            desk.picked = None
            desk.reload()
            self.filed.emit()
        if not self._host.trials.busy:
            self.brief(run if outcome.path else None)
            self._host.operator().step_aside()
        self.idle.emit()

    def _recover(self, run: Attempt) -> None:
        desk = self._desk

        def settle(figures: Figures | None, cause: str = "Farhand closed before this run was scored.") -> None:
            # Another console may have been in the middle of it, and has scored it since.
            if self._closed or run.id not in (each.id for each in desk.store.unsettled()):
                return
            desk.do("Not recovered.", partial(desk.store.settle, run, figures, cause))
            if figures is not None:
                self._host.say(f"Recovered the run of {run.when:%Y-%m-%d %H:%M}, which had not been scored.")

        self._host.trials.background.call(METRICS, desk.store.recording(run), then=settle, failed=partial(settle, None))
