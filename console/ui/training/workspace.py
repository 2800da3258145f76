"""The Training tab: the trainees beside their pages, or during a run the trainer's view of it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedWidget

from console.core.errors import InputError
from console.ui.training.check import CheckPage
from console.ui.training.coach import Coach
from console.ui.training.desk import Desk, last_folder, remember_folder
from console.ui.training.editor import Editor
from console.ui.training.levels import LevelsPage
from console.ui.training.next_bar import NextBar
from console.ui.training.reports import ClassPage, CurvesPage
from console.ui.training.roster import Roster
from console.ui.training.runs import RunsPage
from console.ui.training.watch import Watch
from console.ui.widgets import STRETCH, button, choose_files, column, holding, label, row
from console.ui.workspaces import Host, Pages


class Room(QStackedWidget):
    """One open folder."""

    def __init__(self, desk: Desk, choose_folder: Callable[[], None]) -> None:
        super().__init__()
        self.desk, self.coach = desk, Coach(desk)
        self.watch: Watch | None = None
        self.roster = Roster(desk, choose_folder)
        self.next = NextBar(desk, self.coach)
        self.pages = Pages(
            {
                "Check": lambda: CheckPage(desk, self.coach),
                "Levels": lambda: LevelsPage(desk),
                "Runs": lambda: RunsPage(desk),
                "Curves": lambda: CurvesPage(desk),
                "Class": lambda: ClassPage(desk),
                "Edit course": lambda: Editor(desk),
            },
            desk.host.live.beat,
        )
        right = column(row(self.pages.tabs, STRETCH, margin=2), self.pages, label(name="rule"), self.next, spacing=0)
        right.setStretch(1, 1)
        # The editor needs the height, and a run would not use its unsaved edits.
        self.pages.currentChanged.connect(lambda: self.next.setHidden(isinstance(self.pages.currentWidget(), Editor)))
        self._overview = holding(row(self.roster, label(name="edge"), right, spacing=0))
        self.addWidget(self._overview)
        self.coach.starting.connect(self._watch)
        self.coach.filed.connect(lambda: self.pages.open("Runs"))
        self.coach.idle.connect(lambda: self.setCurrentWidget(self._overview))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.pages.close_all()
        if self.watch is not None:
            self.watch.close()
        self.coach.close()
        self.desk.store.close()

    def _watch(self, title: str) -> None:
        if self.watch is None:
            self.desk.host.live.beat()
            self.watch = Watch(self.desk.host, self.coach)
            self.desk.host.live.beat()
            self.addWidget(self.watch)
        self.desk.host.open("Training")  # The operator may have started it.
        self.watch.begin(title)
        self.setCurrentWidget(self.watch)


class TrainingWorkspace(QStackedWidget):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self._fault = label(wrap=True)
        self.room: Room | None = None
        choose = row(button("Open a training folder…", self._choose_folder), STRETCH)
        self.addWidget(holding(column(self._fault, choose, STRETCH, margin=16, spacing=10)))
        home = host.recordings.folder
        if (folder := last_folder(home)) != home / "Training" and not folder.is_dir():
            self._fault.setText(f"The last training folder, {folder}, is not there. Is its drive connected?")
        else:
            self.open_folder(folder)
        host.trials.warm_up()

    def open_folder(self, folder: Path) -> None:
        host = self._host
        try:
            desk = Desk(host, folder)
            host.live.beat()
            host.operator()
            host.live.beat()
            room = Room(desk, self._choose_folder)
        except InputError as error:
            (host.warn if self.room else self._fault.setText)(f"Not opened. {error}")
            return
        if self.room is not None:
            self.room.close()
            self.room.deleteLater()
        self.room = room
        self.addWidget(room)
        self.setCurrentWidget(room)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.room is not None:
            self.room.close()

    def _choose_folder(self) -> None:
        for folder in choose_files(self, "Open a training folder", None, self._host.recordings.folder):
            self.open_folder(folder)
            if self.room is not None and self.room.desk.store.folder == folder:
                remember_folder(self._host.recordings.folder, folder)
