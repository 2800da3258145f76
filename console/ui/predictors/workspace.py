"""Evaluate, train and shadow, each a page beside the files and predictors that it works on."""

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from console.ui.predictors.choices import Choices
from console.ui.predictors.evaluating import Evaluating
from console.ui.predictors.files import Files
from console.ui.predictors.live import Live
from console.ui.predictors.training import Training
from console.ui.widgets import column, row
from console.ui.workspaces import Host, Pages


class PredictorsWorkspace(QWidget):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self.files, self.choices = files, choices = Files(host.recordings.folder), Choices(host)
        self.pages = Pages(
            {
                "Evaluate": lambda: Evaluating(files, choices),
                "Train": lambda: Training(files, choices, host),
                "Live": lambda: Live(choices, host.session),
            }
        )
        self.pages.currentChanged.connect(self._suit)
        files.setFixedWidth(self.fontMetrics().averageCharWidth() * 46)
        choices.setFixedWidth(self.fontMetrics().averageCharWidth() * 23)
        self.setLayout(column(self.pages.tabs, row(files, choices, self.pages, spacing=14), margin=8))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.pages.close_all()

    def _suit(self) -> None:
        self.files.setVisible(not isinstance(self.pages.currentWidget(), Live))
        self.choices.setVisible(not isinstance(self.pages.currentWidget(), Training))
