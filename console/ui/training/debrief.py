"""One run: its verdict, its scores beside the trainee's and an expert's, and its moments for Review."""

from functools import partial
from html import escape

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QCheckBox, QLineEdit, QTextBrowser, QWidget

from console.core.wording import counted
from console.protocol.signals import DIRECTIONS
from console.trials.score_table import SCORES
from console.trials.summary import SummaryTable
from console.ui import theme
from console.ui.rich_text import coloured, table_html
from console.ui.training.state import TrainingState
from console.ui.widgets import STRETCH, button, column, label, menu_button, row
from console.workflows.training import wording
from console.workflows.training.course import total_round_trip_ms
from console.workflows.training.curves import expert_for
from console.workflows.training.records import TrainingRun
from console.workflows.training.run_events import run_events

_LEAD_IN_S = 2.0  # A bookmark comes just after what caused it.
_MOST_EVENTS = 100
_HALTED = "The robot was halted, and the clock went on. If that was unfair, untick Counts as an attempt."


class Debrief(QWidget):
    """The trainer's note and ticks are stored as they are made."""

    def __init__(self, state: TrainingState) -> None:
        super().__init__()
        self._state = state
        self.run: TrainingRun | None = None
        self.title = label(name="title", wrap=True)
        self.text = QTextBrowser(openLinks=False)
        self.text.setStyleSheet("background: transparent; border: none;")
        self.text.anchorClicked.connect(self._follow_link)
        self.note = QLineEdit(placeholderText="Your note on this run", maxLength=4000)
        self.counted = QCheckBox("Counts as an attempt")
        self.expert = QCheckBox("Expert run")
        self.expert.setToolTip("Debriefs of this task are compared with it, and the editor can take a limit from it")
        self.beside = QCheckBox("beside the expert's")
        self.beside.setChecked(True)
        for signal in (self.note.editingFinished, self.counted.clicked, self.expert.clicked):
            signal.connect(self._annotate)
        mover, self.owners = menu_button("Move to")
        mover.setToolTip("For a run filed under the wrong trainee")
        self.owners.aboutToShow.connect(self._list_owners)
        self.review = button("Open in Review", partial(self._review, None))
        self.setLayout(column(
            self.title, self.text, row(self.review, self.beside, STRETCH), self.note,
            row(self.counted, self.expert, STRETCH, mover, spacing=12),
        ))  # fmt: skip

    def show_run(self, run: TrainingRun | None) -> None:
        """Show this run, or none, once any note on the last is stored."""
        if self.run is not None and self.note.isModified():
            self._save()
        self.run = run
        self.setEnabled(run is not None)
        self.note.setText(run.note if run else "")
        self.counted.setChecked(bool(run and run.counted))
        self.expert.setChecked(bool(run and run.expert))
        if run is None:
            self.title.setText("No runs yet")
            self.text.clear()
            self.beside.hide()
            return
        expert = expert_for(run, self._state.classroom.runs)
        self.beside.setVisible(expert is not None)
        for box in (self.counted, self.expert):
            box.setEnabled(bool(run.scores))
        self.title.setText(f"{wording.verdict(run)}  ·  {run.level_title}")
        self.text.setHtml(self._summary(run) + self._moments(run) + self._scores(run, expert))

    def _summary(self, run: TrainingRun) -> str:
        lines = []
        if run.simulated:
            lines.append((theme.YELLOW, "Simulated operator: this says nothing about people."))
        lines += [(theme.GREEN if t.met else theme.ORANGE, wording.term_line(run, t)) for t in wording.run_terms(run)]
        if run.passed and not run.full:
            lines.append((theme.TEXT, "A step on the way. The level needs passes at its full delay and last aids."))
        if run.counted and any(event.kind in ("stop", "fault") for event in run.events):
            lines.append((theme.YELLOW, _HALTED))
        if frozen_s := run.details.get("view_frozen_s"):
            lines.append((theme.YELLOW, f"The view froze for {frozen_s:.1f} s. The robot and the clock waited."))
        if (cause := run.details.get("cause")) and cause != run.ending:
            lines.append((theme.TEXT, cause[0].upper() + cause[1:]))
        condition = wording.condition(run.round_trip_ms, run.ghost, run.also)
        lines.append(
            (theme.MUTED, f"{run.when:%Y-%m-%d %H:%M}, {condition}, {run.device.replace('pointer', 'mouse')}.")
        )
        if changes := run.details.get("viewpoint_changes"):
            lines.append((theme.MUTED, f"The trainee changed the viewpoint: {counted(changes, 'time')}."))
        if link := run.details.get("link"):
            round_trip_ms = sum(link[way]["achieved"]["one_way_ms"] or 0 for way in DIRECTIONS)
            lost = max(link[way]["achieved"]["loss_percent"] or 0 for way in DIRECTIONS)
            loop = run.details["timing"]
            late = f"; {loop['skipped_or_late_percent']:.2f}% of ticks skipped or late" if loop else ""
            lines.append((theme.MUTED, f"Achieved {round_trip_ms:.0f} ms, {lost:.1f}% lost{late}."))
        return "<br>".join(coloured(escape(text), colour) for colour, text in lines)

    def _moments(self, run: TrainingRun) -> str:
        links = [
            f'<a href="#{moment.t_s:.3f}">{moment.when}</a>&nbsp; {escape(moment.text)}'
            for moment in run_events(run, self._state.store.recording(run))[:_MOST_EVENTS]
        ]
        heading = coloured("On the task's clock", theme.MUTED)
        return f"<p>{'<br>'.join([heading, *links])}</p>" if links else ""

    def _scores(self, run: TrainingRun, expert: TrainingRun | None) -> str:
        if not run.scores:
            return ""
        own = self._state.classroom.history(run.trainee, bool(run.simulated)).of_level(run.level)
        earlier = [other for other in own if other.id < run.id and other.counted]
        columns = {"This run": run, "Previous": earlier[-1] if earlier else None}
        columns["Expert (simulated)" if expert and expert.simulated else "Expert"] = expert
        shown = {name: other for name, other in columns.items() if other and other.scores_version == run.scores_version}
        rows = [
            [
                "Round trip (ms)",
                *(f"{total_round_trip_ms(other.round_trip_ms, other.also):g}" for other in shown.values()),
            ]
        ]
        rows += [
            [wording.titled(name), *(wording.score_of(other, name) for other in shown.values())]
            for name in run.scores
            if name in SCORES and name != "finished"
        ]
        left_out = any(other and name not in shown for name, other in columns.items())
        note = "<p>Runs scored by another version are not compared.</p>" if left_out else ""
        return table_html(SummaryTable([f"Scores, version {run.scores_version}", *shown], rows)) + note

    def _follow_link(self, url: QUrl) -> None:
        self._review(max(float(url.fragment()) - _LEAD_IN_S, 0.0))

    def _review(self, at_s: float | None) -> None:
        state = self._state
        if self.run is not None:
            expert = expert_for(self.run, state.classroom.runs) if self.beside.isChecked() else None
            beside = state.store.recording(expert) if expert else None
            state.host.open("Review").open_recording(state.store.recording(self.run), at_s=at_s, beside=beside)

    def _save(self) -> None:
        self.note.setModified(False)
        if self.run is not None:
            with self._state.trying("Not saved."):
                self._state.store.annotate(
                    self.run.id, self.note.text(), self.counted.isChecked(), self.expert.isChecked()
                )

    def _annotate(self) -> None:
        run = self.run
        if run and (run.note, run.counted, run.expert) != (
            self.note.text(),
            self.counted.isChecked(),
            self.expert.isChecked(),
        ):
            self._save()
            self._state.reload()

    def _list_owners(self) -> None:
        self.owners.clear()
        for trainee in self._state.classroom.trainees.values():
            if self.run and trainee.id != self.run.trainee:
                self.owners.addAction(trainee.name.replace("&", "&&"), partial(self._move, self.run, trainee.id))
        if self.owners.isEmpty():
            self.owners.addAction("Add the other trainee first").setEnabled(False)

    def _move(self, run: TrainingRun, trainee: int) -> None:
        state = self._state
        with state.trying("Not moved."):
            state.store.move(run.id, trainee)
            state.host.say(f"Moved the run of {run.when:%Y-%m-%d %H:%M} to {state.classroom.trainees[trainee].name}.")
        state.reload()
