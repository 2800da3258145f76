"""The strip under every page: whose run is next, under what conditions, and the button that starts it."""

from datetime import date

from PySide6.QtCore import QTimer

from console.ui.readiness import CHECK_EVERY_MS, LOOKS, checks
from console.ui.training.page import TrainingPage
from console.ui.training.run_controller import RunController
from console.ui.training.state import TrainingState
from console.ui.widgets import button, column, label, let_shrink, row
from console.workflows.readiness import Verdict, worst
from console.workflows.training import wording
from console.workflows.training.progress import due


class NextRunBar(TrainingPage):
    """It checks the console's readiness every second."""

    def __init__(self, state: TrainingState, controller: RunController) -> None:
        super().__init__(state)
        self._controller = controller
        self._arms = False
        self.title = label(name="title")
        self.about = label(name="muted")
        self.readiness = label(wrap=True)
        self._mouse = button("Use the mouse", lambda: state.host.settings.edit({"master.driver": "pointer"}))
        self.brief = button("Show instructions", self._brief, "On the operator's window")
        self._forceless = button("Start without force", controller.start)
        self.start = button("", lambda: controller.start(arm=self._arms), name="primary")
        words = column(self.about, self.readiness, spacing=2)
        let_shrink(self.title, self.about, self.readiness)
        layout = row(words, self._mouse, self.brief, self._forceless, self.start)
        layout.setStretch(0, 1)
        self.setLayout(column(self.title, layout, margin=10, spacing=2))
        controller.idle.connect(self.refresh)
        self._timer = QTimer(self, interval=CHECK_EVERY_MS)
        self._timer.timeout.connect(self._follow)
        self._timer.start()

    def refresh(self) -> None:
        """Describe the next run, and enable what can start it."""
        state = self.state
        found = self.state.next_run()
        if found:
            history, at = found
            day = due(at.level, history.runs)
            early = f" Not due until {day}." if day and day > date.today() else ""
            self.title.setText(f"Next for {history.name}  ·  {at.level.title}")
            condition = wording.condition(at.next.round_trip_ms, at.next.ghost, at.level.delay.also).capitalize()
            self.about.setText(f"{condition}. {wording.progress(at)}.{early}")
        else:
            shown = state.history
            place = shown and f"{shown.name}  ·  {wording.place(shown.progress, shown.runs)}"
            self.title.setText(place or "Add or choose a trainee")
            self.about.setText("To run a level now, pick it under Levels." if shown else "")
        found_checks = checks(state.host, self._controller.needs())
        verdict = worst(found_checks)
        simulated = state.driver == "simulated"
        sign, words, colour = LOOKS[verdict]
        why = next(check.text for check in found_checks if check.verdict == verdict)
        if verdict == Verdict.WARNING:
            self.readiness.setText(f"{sign} {why}")
        elif verdict == Verdict.NOT_READY:
            self.readiness.setText(f"{sign} {words}. {why}")
        else:
            self.readiness.setText(f"{sign} {words}.")
        self.readiness.setStyleSheet(f"color: {colour};")
        self._arms = self._controller.has_motor  # The button does what it said when it was clicked.
        unarmed = "Start simulated run" if simulated else "Start run"
        self.start.setText("Arm force and start" if self._arms else unarmed)
        for start in (self.start, self._forceless):
            start.setEnabled(bool(found) and verdict != Verdict.NOT_READY and self._controller.run is None)
        self.brief.setEnabled(bool(found))
        self._forceless.setVisible(self._arms)
        self._mouse.setVisible(simulated)

    def _brief(self) -> None:
        self._controller.brief()
        self.state.host.operator().present()
