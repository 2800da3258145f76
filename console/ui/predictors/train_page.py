"""The Train page."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from console.files.motion_settings import MotionFormat
from console.settings.forecasting import TrainSettings
from console.ui.host import Host
from console.ui.predictors.motion_files import MotionFiles
from console.ui.predictors.predictor_list import PredictorList
from console.ui.predictors.score_view import ScoreView
from console.ui.section_form import SectionForm
from console.ui.widgets import STRETCH, button, column, row
from console.workflows.forecasting.summary import gain

_HINT = (
    "Train fits the chosen predictor to the motion files, and scores it on a part held out. Personalise does that on "
    "the trials that a person has recorded since the console opened, and switches to the result if it is better."
)


class TrainPage(QWidget):
    """Trains one predictor, and offers its weights to the console."""

    def __init__(self, files: MotionFiles, choices: PredictorList, host: Host) -> None:
        super().__init__()
        self._files = files
        self._choices = choices
        self._host = host
        self.form = SectionForm(TrainSettings(), only=("predictor", "effort", "seed"))
        self.more = SectionForm(TrainSettings(), only=("split", "person_pattern"))
        self.scores = ScoreView(_HINT)
        self._result = dict[str, Any]()
        self.start = button("Train", lambda: self._train(files.paths, files.form.section), name="primary")
        self.personalise = button("Personalise from my trials", self._personalise)
        self.use = button("Use in the console", self._use, "As the command predictor")
        self.use.setEnabled(False)
        layout = column(row(self.form, self.more, spacing=18), row(self.start, self.personalise, STRETCH, self.use))
        layout.addWidget(self.scores, 1)
        self.setLayout(layout)

    def _personalise(self) -> None:
        paths = self._host.recordings.by_hand or self._files.choose("None recorded yet: choose this person's trials")
        if paths and (gained := self._train(lambda: paths, MotionFormat)) is not None and gained > 0:
            self._use()

    def _train(self, paths: Callable[[], list[Path]], form: Callable[[], MotionFormat]) -> float | None:
        """Returns the share of the shipped weights' error that it saves."""
        self.start.setFocus()  # Ends the edit in progress.
        name = self.form.values["predictor"]
        made = list[Path]()

        def arguments() -> tuple[Any, ...]:
            chosen = paths(), form(), self.form.section(self.more.shown)
            made.append(self._host.recordings.new_path(f"_{name}", ".safetensors"))
            return *chosen, made[0]

        if not (
            figures := self.scores.work(f"Training {name}", "console.workflows.forecasting.train:train", arguments)
        ):
            return None
        self.scores.show_figures(figures)
        gained = gain(figures, name)
        verdict = f"{gained:.1%} less error at 100 ms than" if gained > 0 else "No better at 100 ms than"
        self.scores.tell(f"{verdict} the shipped weights. Saved to {made[0]}")
        self._result = {"prediction.command": name, "prediction.weights": str(made[0])}
        self._choices.add_weights(name, made[0])
        self.use.setEnabled(True)
        return gained

    def _use(self) -> None:
        self._host.settings.edit(self._result)
        self._host.say(f"Command predictor: {' with '.join(self._result.values())}")
