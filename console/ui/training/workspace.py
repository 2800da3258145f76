"""The Training tab: the trainees beside their pages, or during a run the trainer's view of it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedWidget

from console.core.errors import InputError
from console.ui.file_dialogs import choose_files
from console.ui.host import Host
from console.ui.lazy_pages import LazyPages
from console.ui.training.check_page import CheckPage
from console.ui.training.class_page import ClassPage
from console.ui.training.curves_page import CurvesPage
from console.ui.training.editor import CourseEditor
from console.ui.training.last_folder import last_folder, remember_folder
from console.ui.training.levels_page import LevelsPage
from console.ui.training.next_run_bar import NextRunBar
from console.ui.training.roster import Roster
from console.ui.training.run_controller import RunController
from console.ui.training.runs_page import RunsPage
from console.ui.training.state import TrainingState
from console.ui.training.trainer_view import TrainerView
from console.ui.widgets import STRETCH, button, column, container, label, row


class FolderView(QStackedWidget):
    """One open folder."""

    def __init__(self, state: TrainingState, choose_folder: Callable[[], None]) -> None:
        super().__init__()
        self.state = state
        self.controller = RunController(state)
        self.trainer_view: TrainerView | None = None
        self.roster = Roster(state, choose_folder)
        self.next = NextRunBar(state, self.controller)
        self.pages = LazyPages(
            {
                "Check": lambda: CheckPage(state, self.controller),
                "Levels": lambda: LevelsPage(state),
                "Runs": lambda: RunsPage(state),
                "Curves": lambda: CurvesPage(state),
                "Class": lambda: ClassPage(state),
                "Edit course": lambda: CourseEditor(state),
            },
            state.host.live.beat,
        )
        right = column(row(self.pages.tabs, STRETCH, margin=2), self.pages, label(name="rule"), self.next, spacing=0)
        right.setStretch(1, 1)
        # The editor needs the height, and a run would not use its unsaved edits.
        self.pages.currentChanged.connect(
            lambda: self.next.setHidden(isinstance(self.pages.currentWidget(), CourseEditor))
        )
        self._overview = container(row(self.roster, label(name="edge"), right, spacing=0))
        self.addWidget(self._overview)
        self.controller.starting.connect(self._show_trainer_view)
        self.controller.filed.connect(lambda: self.pages.open("Runs"))
        self.controller.idle.connect(lambda: self.setCurrentWidget(self._overview))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.pages.close_all()
        if self.trainer_view is not None:
            self.trainer_view.close()
        self.controller.close()
        self.state.store.close()

    def _show_trainer_view(self, title: str) -> None:
        if self.trainer_view is None:
            self.state.host.live.beat()
            self.trainer_view = TrainerView(self.state.host, self.controller)
            self.state.host.live.beat()
            self.addWidget(self.trainer_view)
        self.state.host.open("Training")  # The operator may have started it.
        self.trainer_view.begin(title)
        self.setCurrentWidget(self.trainer_view)


class TrainingWorkspace(QStackedWidget):
    """The Training tab. It opens the last folder by itself."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self._fault = label(wrap=True)
        self.view: FolderView | None = None
        choose = row(button("Open a training folder…", self._choose_folder), STRETCH)
        self.addWidget(container(column(self._fault, choose, STRETCH, margin=16, spacing=10)))
        home = host.recordings.folder
        if (folder := last_folder(home)) != home / "Training" and not folder.is_dir():
            self._fault.setText(f"The last training folder, {folder}, is not there. Is its drive connected?")
        else:
            self.open_folder(folder)
        host.trials.warm_up()

    def open_folder(self, folder: Path) -> None:
        """Open it in place of any other, or say why not."""
        host = self._host
        try:
            state = TrainingState(host, folder)
            host.live.beat()
            host.operator()
            host.live.beat()
            view = FolderView(state, self._choose_folder)
        except InputError as error:
            tell = host.warn if self.view else self._fault.setText
            tell(f"Not opened. {error}")
            return
        if self.view is not None:
            self.view.close()
            self.view.deleteLater()
        self.view = view
        self.addWidget(view)
        self.setCurrentWidget(view)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.view is not None:
            self.view.close()

    def _choose_folder(self) -> None:
        for folder in choose_files(self, "Open a training folder", None, self._host.recordings.folder):
            self.open_folder(folder)
            if self.view is not None and self.view.state.store.folder == folder:
                remember_folder(self._host.recordings.folder, folder)
