"""Evaluate, train and shadow, each a page beside the files and predictors that it works on."""

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from console.ui.host import Host
from console.ui.lazy_pages import LazyPages
from console.ui.predictors.evaluate_page import EvaluatePage
from console.ui.predictors.motion_files import MotionFiles
from console.ui.predictors.predictor_list import PredictorList
from console.ui.predictors.shadow_page import ShadowPage
from console.ui.predictors.train_page import TrainPage
from console.ui.widgets import characters_px, column, row


class PredictorsWorkspace(QWidget):
    """The Predictors tab."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        files = MotionFiles(host.recordings.folder)
        choices = PredictorList(host)
        self.files = files
        self.choices = choices
        self.pages = LazyPages(
            {
                "Evaluate": lambda: EvaluatePage(files, choices),
                "Train": lambda: TrainPage(files, choices, host),
                "Live": lambda: ShadowPage(choices, host.session),
            }
        )
        self.pages.currentChanged.connect(self._update_controls)
        files.setFixedWidth(characters_px(self, 46))
        choices.setFixedWidth(characters_px(self, 23))
        self.setLayout(column(self.pages.tabs, row(files, choices, self.pages, spacing=14), margin=8))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.pages.close_all()

    def _update_controls(self) -> None:
        self.files.setVisible(not isinstance(self.pages.currentWidget(), ShadowPage))
        self.choices.setVisible(not isinstance(self.pages.currentWidget(), TrainPage))
