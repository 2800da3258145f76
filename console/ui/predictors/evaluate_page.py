"""The Evaluate page."""

from typing import Any

from PySide6.QtWidgets import QWidget

from console.link.settings import AS_WRITTEN, TRACE_FILES
from console.settings.forecasting import PAPER, EvaluateSettings
from console.ui.file_dialogs import choose_file, choose_files
from console.ui.predictors.motion_files import MotionFiles
from console.ui.predictors.predictor_list import PredictorList
from console.ui.predictors.score_view import ScoreView
from console.ui.section_form import SectionForm
from console.ui.widgets import STRETCH, button, column, row
from console.workflows.forecasting.delays import HEADLINE, delay_tables
from console.workflows.forecasting.summary import about_files

_HINT = (
    "Add motion files, tick predictors, and click Evaluate. An empty link loses nothing."
    " If you have no files, Record or Simulate on the Console tab makes one."
)
_PAPER_TIP = (
    "Trains Informer, LSTM, RNN and TCN on the slave's motion, and scores them under four-state loss."
    " It takes minutes, or less with less effort"
)


class EvaluatePage(QWidget):
    """Scores the ticked predictors on the motion files."""

    def __init__(self, files: MotionFiles, choices: PredictorList) -> None:
        super().__init__()
        self._files = files
        self._choices = choices
        self.form = SectionForm(EvaluateSettings(), only=("link", "horizons_ms", "seed"))
        self.more = SectionForm(EvaluateSettings(), only=("use_path", "train_first", "effort"))
        self.scores = ScoreView(_HINT)
        self.start = button("Evaluate", lambda: self._evaluate({}, {}), name="primary")
        self.paper = button("The Informer paper's comparison", self._repeat_paper, _PAPER_TIP)
        self.delays = button("Delay traces…", self._score_delays, "Scores the delay predictors on measured round trips")
        self._save = button("Save report…", self._save_report, "As HTML with plots, or as JSON")
        self._save.setEnabled(False)
        options = row(self.form, self.more, spacing=18)
        options.setStretch(0, 1)
        layout = column(options, row(self.start, self.paper, self.delays, STRETCH, self._save))
        layout.addWidget(self.scores, 1)
        self.setLayout(layout)

    def _repeat_paper(self) -> None:
        self._evaluate({"side": "slave"}, PAPER)

    def _evaluate(self, form: dict[str, Any], settings: dict[str, Any]) -> None:
        def arguments() -> tuple[Any, ...]:
            chosen = self.more.shown | {"predictors": self._choices.chosen()} | settings
            return self._files.paths(), self._files.form.section(form), self.form.section(chosen)

        self.start.setFocus()  # Ends the edit in progress.
        if figures := self.scores.work("Evaluating", "console.workflows.forecasting.evaluate:evaluate", arguments):
            self.scores.show_figures(figures)
            self._save.setEnabled(True)

    def _score_delays(self) -> None:
        paths = choose_files(self, "Score the delay predictors on", f"Traces ({TRACE_FILES})")
        function = "console.workflows.forecasting.delays:score_delays"
        if paths and (figures := self.scores.work("Evaluating", function, lambda: (paths, AS_WRITTEN))):
            self.scores.show_tables(figures, " ".join([HEADLINE, *about_files(figures)]), delay_tables(figures))
            self._save.setEnabled(True)

    def _save_report(self) -> None:
        if path := choose_file(self, "Save report", ["HTML (*.html)", "JSON (*.json)"], save=True):
            function = "console.workflows.forecasting.report:save"
            if self.scores.work(f"Writing {path.name}", function, lambda: (self.scores.figures, path)):
                self.scores.tell(f"Saved to {path}")
