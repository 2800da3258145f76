"""Takes one participant through their steps on the operator's window. What comes next is always read from the store."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

import drivers
from console.core.errors import InputError
from console.settings.model import Scenario
from console.tasks.registry import instructions
from console.ui.host import Host
from console.ui.operator_window import Aids
from console.ui.readiness import Needs, checks
from console.ui.study.dialogs import saved
from console.ui.study.latency_probe import LatencyProbe
from console.ui.study.participant_pages import ParticipantPage, QuestionnairePage, break_page, text_page
from console.ui.trial_runner import Outcome
from console.ui.widgets import button
from console.workflows.readiness import Verdict
from console.workflows.study import progress, running
from console.workflows.study.device import Limits
from console.workflows.study.records import Participant, TrialResult
from console.workflows.study.schedule import Design, PageStep, QuestionnaireStep, Step, TrialStep
from console.workflows.study.status import step_name
from console.workflows.study.store import Study

ASSESS = "console.workflows.study.assess:assess"
_WAIT = "Please wait for the experimenter"
_TIME_WAS_UP = "Time ran out in the previous trial."
_ABOUT = {
    "block": "About the block that you have just done",
    "level": "About the system as it was in the block that you have just done",
    "start": "Before you begin",
    "end": "About the whole session",
}


def console_device(host: Host) -> tuple[Scenario, Limits]:
    """The Console tab's settings, and the limits that its running device has under them."""
    run = host.session.run
    console = host.trials.console_scenario
    if run is None or run.scenario != console:
        raise InputError("The Console tab's device is not running yet. Try again in a moment.")
    return run.scenario, run.header["device_limits"]


class ParticipantSession(QObject):
    """One sitting, from the experimenter's Begin until they close it."""

    changed = Signal()

    def __init__(self, host: Host, study: Study, pseudonym: str) -> None:
        super().__init__()
        self.pseudonym = pseudonym
        self.study = study
        self.step: Step | None = None
        self.running: Path | None = None  # From a trial's start until its scores are stored.
        self.trouble = ""  # Why the last trial did not run. It may name the condition, its trace or its level.
        self._host = host
        self._operator = host.operator()
        self._page: ParticipantPage | None = None
        self._arms = False
        self._time_up = False  # In the last trial. It is said until they go on.
        self._probe: LatencyProbe | None = None
        host.trials.jobs.preload(ASSESS)  # Or the first trial would wait for it.
        host.trials.began.connect(self._began)
        host.trials.locked.connect(self._ended)

    @property
    def person(self) -> Participant:
        """The participant, as the study has them now."""
        return self.study.person(self.pseudonym)

    @property
    def design(self) -> Design:
        """The one that this participant follows."""
        return self.study.design(self.person)

    @property
    def needs_reason(self) -> bool:
        """Whether the next trial is a redo that waits for the experimenter's reason."""
        return isinstance(self.step, TrialStep) and running.needs_reason(self.person, self.step)

    @property
    def start_words(self) -> str:
        """The button must say so if it will arm a motor."""
        return "Arm force and start" if self._arms else "Start"

    def show(self) -> None:
        """Put their next step on the operator's window, unless a trial is running or being scored."""
        if self.running:
            return
        design = self.design
        person = self.person
        step = progress.next_step(design, person)
        self.step = step
        captions = ["Simulated operator."] if self.study.synthetic else []
        if self._time_up:
            captions.append(_TIME_WAS_UP)
        self._operator.caption.setText(" ".join(captions))
        if step is None:
            self._say("Thank you", "That is the end of the session.")
        elif self.needs_reason or progress.unscored([person]):
            self._say(_WAIT)
        elif isinstance(step, QuestionnaireStep):
            given = {name: each.value for name, each in person.answers.get(step.key, {}).items()}
            save = partial(self._store, running.answer, step)
            about = _ABOUT[step.questionnaire.when]
            questions = progress.questions(design, person, step)
            self._put(QuestionnairePage(about, questions, given, save, self.go_on))
        elif isinstance(step, TrialStep):
            practice = "This one is for practice.\n\n" if step.practice else ""
            text = practice + instructions(design.scenario(step).task)
            self._arms = self._has_motor()
            self._put(text_page(step_name(design, step), text, self.start_words, self.go_on))
        else:
            self._put(self._page_for(step))
        self.changed.emit()

    def go_on(self) -> None:
        """What the participant's own button does."""
        self._time_up = False
        if isinstance(self.step, TrialStep):
            self._start(self.step)
        elif self.step is not None and self._store(running.complete, self.step):
            self.show()

    def close(self) -> None:
        """Clear the operator's window, and stop following the trials."""
        self._host.trials.began.disconnect(self._began)
        self._host.trials.locked.disconnect(self._ended)
        self._say("")
        self._operator.caption.clear()

    def _page_for(self, step: PageStep) -> ParticipantPage:
        protocol = self.design.protocol
        if step.kind == "break":
            return break_page(protocol.break_s, self.go_on)
        if step.kind == "consent":
            return text_page(
                "Consent", protocol.consent, "I agree", self.go_on, button("I do not agree", self._decline)
            )
        return text_page("Instructions", protocol.instructions, "Continue", self.go_on)

    def _decline(self) -> None:
        self._say("Thank you", "Nothing has been recorded. Please tell the experimenter.")
        self._host.warn(f"{self.pseudonym} did not agree. Withdraw them to free their place.")

    def _scenario(self) -> Scenario | None:
        step = self.step
        console = self._host.trials.console_scenario
        return self.design.scenario(step, console) if isinstance(step, TrialStep) and not self.study.synthetic else None

    def _has_motor(self) -> bool:
        scenario = self._scenario()
        return scenario is not None and drivers.find(scenario.master.driver).physical

    def _start(self, trial: TrialStep) -> None:
        host = self._host
        design = self.design
        if self.running or self._page is None or not self._page.go.isEnabled():  # It guards against double clicks.
            return
        if self._arms != self._has_motor():  # The device has changed since the button was worded.
            self.show()
            return
        self.trouble = ""
        try:
            device = self._ready_device()
            scenario, self.running = running.begin(self.study, self.pseudonym, trial, *device)
            host.trials.start(scenario, self.running, self._score, Aids(blind=True), arm=self._arms)
            simulated = " (simulated operator)" if self.study.synthetic else ""
            self._operator.caption.setText(step_name(design, trial) + simulated)
            host.open("Study")
        except InputError as error:
            self.trouble = str(error)
            if self.running:
                self._score(Outcome(ending="failed"))
            elif self._page is not None:
                self._page.note.setText(f"It cannot start yet. {_WAIT}.")
        self.changed.emit()

    def _ready_device(self) -> tuple[Scenario, Limits]:
        host = self._host
        design = self.design
        for check in checks(host, Needs(self.study.folder, design.tasks, design.protocol.longest_trial_s)):
            if check.verdict == Verdict.NOT_READY:
                raise InputError(check.text)
        if self.person.kind == "real" and host.live.run and host.live.run.header["simulated_operator"]:
            raise InputError("A simulated or emulated device cannot run a real participant's trial.")
        return console_device(host)

    def _began(self) -> None:
        self._probe = LatencyProbe(self._host.live, self._operator)

    def _ended(self, locked: bool) -> None:
        probe = self._probe
        self._probe = None
        if probe and self.running and (latency_ms := probe.finish()):
            saved(self._host.warn, running.note_latency, self.study, self.running, latency_ms)
        if not locked:
            self._put(None)  # The runner has said how it ended.
        self.changed.emit()

    def _score(self, outcome: Outcome) -> None:
        if outcome.ending == "failed" and outcome.cause:
            self.trouble = outcome.cause
        self._time_up = bool(outcome.time_limit)
        self._host.trials.jobs.submit(ASSESS, self.running, then=self._scored, failed=self._not_scored)

    def _scored(self, result: TrialResult) -> None:
        path = self.running
        self.running = None
        saved(self._host.warn, running.finish, self.study, path, result)
        self.show()

    def _not_scored(self, cause: str) -> None:
        self.running = None
        self._host.warn(f"The recording is kept, but it was not scored: {cause}")
        self.show()

    def _store(self, change: Callable[..., object], *arguments: object) -> bool:
        return saved(self._host.warn, change, self.study, self.pseudonym, *arguments)

    def _say(self, title: str, text: str = "") -> None:
        self._operator.show_text(title, text)
        self._put(None)

    def _put(self, page: ParticipantPage | None) -> None:
        old = self._page
        self._page = page
        if page is not None:
            self._operator.show_widget(page)
            page.setFocus()  # Or the first answer would get the focus ring, and look chosen.
        if old is not None:  # Its button's click may still be running.
            old.setParent(self._operator)
            old.hide()
            old.deleteLater()
