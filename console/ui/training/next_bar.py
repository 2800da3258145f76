"""The strip under every page: whose run is next, under what conditions, and the button that starts it."""

from datetime import date

from PySide6.QtCore import QTimer

from console.ui.readiness import LOOKS, checks
from console.ui.training.coach import Coach
from console.ui.training.desk import Desk, Page
from console.ui.widgets import button, column, label, row
from console.workflows.readiness import Verdict, worst
from console.workflows.training import wording
from console.workflows.training.progress import due


class NextBar(Page):
    def __init__(self, desk: Desk, coach: Coach) -> None:
        super().__init__(desk)
        self._coach = coach
        self._arms = False
        self.title = label(name="title")
        self.about = label(name="muted")
        self.state = label(wrap=True)
        self._mouse = button("Use the mouse", lambda: desk.host.settings.edit({"master.driver": "pointer"}))
        self.brief = button("Show instructions", self._brief, "On the operator's window")
        self._forceless = button("Start without force", coach.start)
        self.start = button("", lambda: coach.start(arm=self._arms), name="primary")
        words = column(self.about, self.state, spacing=2)
        for text in (self.title, self.about, self.state):
            text.setMinimumWidth(1)
        layout = row(words, self._mouse, self.brief, self._forceless, self.start)
        layout.setStretch(0, 1)
        self.setLayout(column(self.title, layout, margin=10, spacing=2))
        coach.idle.connect(self.refresh)
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self._follow)
        self._timer.start()

    def refresh(self) -> None:
        desk = self.desk
        found = self.desk.next_run()
        if found:
            track, at = found
            day = due(at.level, track.runs)
            early = f" Not due until {day}." if day and day > date.today() else ""
            self.title.setText(f"Next for {track.name}  ·  {at.level.title}")
            condition = wording.condition(at.next.round_trip_ms, at.next.ghost, at.level.delay.also).capitalize()
            self.about.setText(f"{condition}. {wording.progress(at)}.{early}")
        else:
            shown = desk.track
            place = shown and f"{shown.name}  ·  {wording.place(shown.standings, shown.runs)}"
            self.title.setText(place or "Add or choose a trainee")
            self.about.setText("To run a level now, pick it under Levels." if shown else "")
        found_checks = checks(desk.host, self._coach.needs())
        verdict = worst(found_checks)
        simulated = desk.driver == "simulated"
        sign, words, colour = LOOKS[verdict]
        why = next(check.text for check in found_checks if check.verdict == verdict)
        self.state.setText(f"{sign} {why}" if verdict == Verdict.WARNING else f"{sign} {words}. {why * bool(verdict)}")
        self.state.setStyleSheet(f"color: {colour};")
        self._arms = self._coach.has_motor  # The button does what it said when it was clicked.
        self.start.setText("Arm force and start" if self._arms else "Start simulated run" if simulated else "Start run")
        for start in (self.start, self._forceless):
            start.setEnabled(bool(found) and verdict != Verdict.NOT_READY and self._coach.run is None)
        self.brief.setEnabled(bool(found))
        self._forceless.setVisible(self._arms)
        self._mouse.setVisible(simulated)

    def _brief(self) -> None:
        self._coach.brief()
        self.desk.host.operator().present()
