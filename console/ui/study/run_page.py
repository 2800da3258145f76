"""The experimenter's page: who is next, what they are doing, and how each trial went."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from console.core.errors import InputError
from console.ui import theme
from console.ui.host import Host
from console.ui.readiness import Needs, Readiness
from console.ui.screen_choice import ScreenChoice
from console.ui.study.blinding_switch import BlindingSwitch
from console.ui.study.dialogs import TextPrompt, saved
from console.ui.study.participant_list import ParticipantList
from console.ui.study.participant_session import ASSESS, ParticipantSession, console_device
from console.ui.study.trial_table import TrialTable
from console.ui.widgets import STRETCH, button, characters_px, column, label, let_shrink, row
from console.workflows.study import progress, running
from console.workflows.study.records import Participant, TrialResult
from console.workflows.study.schedule import PageStep, TrialStep
from console.workflows.study.status import step_name
from console.workflows.study.store import Study


def _title(person: Participant | None) -> str:
    if person is None:
        return "Nobody yet"
    return f"{person.pseudonym} (pilot)" if person.kind == "pilot" else person.pseudonym


class RunPage(QWidget):
    """The participants and the session's controls, above the chosen participant's trials."""

    changed = Signal()

    def __init__(self, host: Host, study: Study, blind: BlindingSwitch) -> None:
        super().__init__()
        self._host = host
        self._study = study
        self._blind = blind
        self.participant_session: ParticipantSession | None = None
        self.people = ParticipantList(study)
        self.trials = TrialTable()
        self._who = label(name="title")
        self._next = label(wrap=True)
        self._verdict = label(name="muted", wrap=True)  # The table has room for only its start.
        self._trouble = label(wrap=True)
        self._trouble.setStyleSheet(f"color: {theme.ORANGE};")
        self.go = button("", self._go, name="primary")
        self.pause = button("", self._pause)
        self._present = button("Show their screen", self._hand_over)
        self._mouse = button("Use the mouse", lambda: host.settings.edit({"master.driver": "pointer"}))
        self._no_person = label("⚠ A participant needs a device, set in the Console tab, or the mouse.")
        self._readiness = Readiness(host, self._needs)
        self._redo = button("Redo…", self.redo, "Runs it again next, and keeps the original")
        self._review = button("Open in Review", self.review)
        screen = (label("Their screen"), ScreenChoice(host.operator()))
        controls = column(
            self._who,
            self._next,
            self._trouble,
            row(self.go, self._present, self.pause, STRETCH, *screen),
            row(self._no_person, self._mouse, STRETCH),
            self._readiness,
            STRETCH,
        )
        self.people.setFixedWidth(characters_px(self, 76))
        note = "Round trip: achieved of requested. Loss: commands, feedback. Latency: the console's, input to frame."
        self._note = label(note, "muted")
        let_shrink(self._note)
        trials = row(label("Trials", "title"), self._note, STRETCH, self._redo, self._review, spacing=10)
        layout = column(row(self.people, controls, spacing=20), trials, self.trials, self._verdict, spacing=8)
        layout.setStretch(0, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.people.chosen.connect(self.refresh)
        self.people.changed.connect(self.changed)
        self.changed.connect(self.refresh)
        self.trials.selectionModel().selectionChanged.connect(self._update_controls)
        self.trials.doubleClicked.connect(self._review.click)
        host.operator().changed.connect(self.changed)
        host.operator().activated.connect(self._handed_over)
        blind.changed.connect(self.changed)
        self._readiness.checked.connect(self._update_controls)
        self.refresh()
        self._recover()

    def refresh(self) -> None:
        """Show the study as it is now."""
        self.people.refresh(free=self.participant_session is None)
        self.people.table.setEnabled(self.participant_session is None)
        person = self.people.person
        shared = self._host.operator().shares_screen
        self._blind.follow(seated=self.participant_session is not None)
        if isinstance(window := self.window(), QMainWindow):
            window.statusBar().setVisible(not (shared and self.participant_session))  # It gives the round trip.
        self.trials.show_trials(self._study, person, masked=self._blind.masks)
        self._update_controls()

    def redo(self, key: str = "", cause: str = "") -> None:
        """Ask for a trial to be run again, or take that back. With no `key`, it is the chosen one."""
        person = self.people.person
        lines = self.trials.chosen
        if person is None or not (key := key or (lines[0].attempt.trial if lines else "")):
            return
        design = self._study.design(person)
        name = step_name(design, next(trial for trial in design.trials(person.slot) if trial.key == key))
        text = f"Why is this to be run again? The original is kept.\n\n{name}"
        if key in person.redo:
            saved(self._host.warn, running.cancel_redo, self._study, person.pseudonym, key)
        elif not TextPrompt(self, "Redo", text, partial(running.redo, self._study, person.pseudonym, key), cause).ask():
            return
        self._changed()

    def review(self) -> None:
        """Open the chosen trial in Review, unless the conditions are hidden."""
        if (person := self.people.person) and (lines := self.trials.chosen) and not self._blind.masks:
            path = self._study.home(person.pseudonym) / lines[0].attempt.recording
            self._host.open("Review").open_recording(path, revealed=True)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._host.operator().changed.disconnect(self.changed)
        self._host.operator().activated.disconnect(self._handed_over)
        if self.participant_session:
            self.participant_session.close()
            self.participant_session = None

    def _hand_over(self) -> None:
        self._host.operator().present()
        self._handed_over()

    def _handed_over(self) -> None:
        """However they came by the screen, Back to the console must lead to nothing that was left on show."""
        if self.participant_session and self._host.operator().shares_screen:
            self._blind.conceal()
            self._host.open("Study")

    def _needs(self) -> Needs:
        design = self._study.design(self.people.person)
        return Needs(self._study.folder, design.tasks, design.protocol.longest_trial_s)

    def _update_controls(self) -> None:
        study = self._study
        person = self.people.person
        session = self.participant_session
        console = self._host.trials.console_scenario
        busy = bool(session and session.running)
        lines = self.trials.chosen
        nobody = not study.synthetic and console is not None and console.master.driver in running.NOT_PEOPLE
        self._verdict.setText(lines[0].verdict if lines else "")
        self._no_person.setVisible(nobody)
        self._mouse.setVisible(nobody)
        recorded = bool(lines and lines[0].attempt.result and lines[0].attempt.result.figures)
        self._review.setEnabled(recorded and not busy and not self._blind.masks)
        self._review.setToolTip("Review names the condition. Tick Show conditions first." if self._blind.masks else "")
        self._redo.setEnabled(bool(lines and person and not person.dropout_reason) and study.writable and not busy)
        self._redo.setText("Cancel the redo" if lines and person and lines[0].attempt.trial in person.redo else "Redo…")
        self.pause.setVisible(session is not None)
        self._present.setVisible(session is not None)
        self.pause.setText("End the trial early" if self._host.trials.busy else "Close the session")
        self.pause.setEnabled(not busy or self._host.trials.busy)
        self._who.setText(_title(person))
        text, words = self._situation()
        self._next.setText(text)
        cause = "To see why, tick Show conditions." if self._blind.masks else session and session.trouble
        self._trouble.setText(f"⚠ The last trial could not run. {cause}")
        self._trouble.setVisible(bool(session and session.trouble))
        self.go.setText(words or "Begin the session")
        self.go.setVisible(bool(words) or session is None)
        self.go.setEnabled(bool(words) and study.writable and not (nobody and session is None))

    def _situation(self) -> tuple[str, str]:
        """What is happening, and what the main button then does."""
        person = self.people.person
        session = self.participant_session
        if person is None:
            return "Try the protocol with a pilot, then enrol the first participant.", ""
        if cause := self._study.missing.get(person.pseudonym):
            has_place = person.kind != "pilot" and not person.dropout_reason
            free = " A dropout frees their place." if has_place else ""
            return f"⚠ Left out, since {cause}. Copy their folder back, and open the study again.{free}", ""
        if person.dropout_reason:
            return f"Dropped out: {person.dropout_reason}", ""
        design = self._study.design(person)
        step = session.step if session else progress.next_step(design, person)
        name = step_name(design, step)
        if session and session.running:
            return f"Running: {name}. The settings are locked.", ""
        if progress.unscored([person]):
            return "Their last recording is being scored.", "Score it again"
        if step is None and self._study.state(person) == "excluded":
            return f"⚠ Finished, but excluded: {self._study.exclusion(person)}. Redo those, or enrol a replacement.", ""
        if step is None:
            return "They have finished.", ""
        if isinstance(step, TrialStep) and running.needs_reason(person, step):
            return f"{name} was cut short. Its recording is kept.", "Redo it…"
        if session is None:
            amended = design.protocol != self._study.protocol
            kept = ". They keep the protocol that they began with." if amended else ""
            return (
                f"Next: {name}{kept}",
                "Resume the session" if person.attempts or person.done else "Begin the session",
            )
        if isinstance(step, TrialStep):
            return f"Waiting to start: {name}", session.start_words
        return f"On their screen: {name}", "End the break" if self._resting() else ""

    def _resting(self) -> bool:
        step = self.participant_session.step if self.participant_session else None
        return isinstance(step, PageStep) and step.kind == "break"

    def _go(self) -> None:
        if (person := self.people.person) is None:
            return
        step = progress.next_step(self._study.design(person), person)
        if progress.unscored([person]):
            self._recover()
        elif isinstance(step, TrialStep) and running.needs_reason(person, step):
            result = progress.latest(person)[step.key].result
            self.redo(step.key, result.ending if result else "")
        else:
            if self.participant_session is None:
                try:
                    running.check_device(self._study, person.pseudonym, *console_device(self._host))
                except InputError as error:
                    self._host.warn(f"The session was not begun. {error}")
                    return
                self._host.live.beat()
                self.participant_session = ParticipantSession(self._host, self._study, person.pseudonym)
                self.participant_session.changed.connect(self.changed)
                self.participant_session.show()
                self._host.live.beat()
            elif isinstance(step, TrialStep) or self._resting():
                self.participant_session.go_on()
            self._hand_over()

    def _pause(self) -> None:
        if self._host.trials.busy:
            self._host.trials.abort()
        elif self.participant_session:
            self.participant_session.close()
            self.participant_session = None
            self._host.operator().step_aside()
            self.changed.emit()

    def _recover(self) -> None:
        for path in running.unscored(self._study) if self._study.writable else ():
            self._host.trials.jobs.submit(ASSESS, path, then=partial(self._recovered, path), failed=self._host.warn)

    def _recovered(self, path: Path, result: TrialResult) -> None:
        if self._study.writable:
            saved(self._host.warn, running.finish, self._study, path, result)
            self._changed()

    def _changed(self) -> None:
        if self.participant_session:
            self.participant_session.show()
        else:
            self.changed.emit()
