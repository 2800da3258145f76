"""Evaluate, train and shadow, each a page beside the files and predictors that it works on."""

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from console.ui.predictors.choices import Choices
from console.ui.predictors.evaluating import Evaluating
from console.ui.predictors.files import Files
from console.ui.predictors.live import Live
from console.ui.predictors.training import Training
from console.ui.widgets import column, row
from console.ui.workspaces import Host


class PredictorsWorkspace(QWidget):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self.files, self.choices = Files(host.recordings.folder), Choices(host)
        self.evaluating, self.training = Evaluating(self.files, self.choices), Training(self.files, self.choices, host)
        self.live = Live(self.choices, host.session)
        self.tabs, self._pages = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        for title, page in (("Evaluate", self.evaluating), ("Train", self.training), ("Live", self.live)):
            self.tabs.addTab(title)
            self._pages.addWidget(page)
        self.tabs.currentChanged.connect(self._open)
        self.files.setFixedWidth(self.fontMetrics().averageCharWidth() * 42)
        self.choices.setFixedWidth(self.fontMetrics().averageCharWidth() * 23)
        self.setLayout(column(self.tabs, row(self.files, self.choices, self._pages, spacing=14), margin=8))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.live.end()

    def _open(self, index: int) -> None:
        self._pages.setCurrentIndex(index)
        self.files.setVisible(self._pages.currentWidget() is not self.live)
        self.choices.setVisible(self._pages.currentWidget() is not self.training)
