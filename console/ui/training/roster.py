"""The column of what is open: the folder, the course and the trainees."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QWidget

from console.core.errors import InputError
from console.ui.training.page import TrainingPage
from console.ui.training.state import TrainingState
from console.ui.widgets import (
    button,
    characters_px,
    column,
    is_accepted,
    label,
    let_shrink,
    lines_px,
    ok_cancel_buttons,
    row,
)
from console.workflows.training import wording
from console.workflows.training.records import Trainee

_RAMP = 0  # Places in the list of starts.
_STRAIGHT = 1


class Roster(TrainingPage):
    """Choosing in it changes what every page shows."""

    def __init__(self, state: TrainingState, choose_folder: Callable[[], None]) -> None:
        super().__init__(state)
        folder = label(state.store.folder.name)
        let_shrink(folder)
        self.courses = QComboBox()
        self.list = QListWidget()
        self.courses.setAccessibleName("Course")
        self.courses.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.courses.textActivated.connect(state.open_course)
        self.list.setAccessibleName("Trainees")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(lambda index: state.choose(*self._keys[index]) if index >= 0 else None)
        self._keys: list[tuple[int, bool]] = []
        self.add = button("Add…", partial(self._ask, None))
        self._edit = button("Edit…", lambda: self._ask(state.history.trainee if state.history else None))
        self._remove = button("Remove", self._remove_chosen, "Only a trainee with no runs")
        self._remove.setMinimumWidth(self._remove.sizeHint().width())
        place = row(folder, button("Open…", choose_folder, "A training folder, or an empty one to start afresh"))
        place.setStretch(0, 1)
        self.setLayout(column(
            label("Folder", "heading"), place, label("Course", "heading"), self.courses,
            label("Trainees", "heading"), self.list, row(self.add, self._edit, self._remove), margin=8,
        ))  # fmt: skip
        self.setFixedWidth(characters_px(self, 36))

    def refresh(self) -> None:
        """List the courses and the trainees again."""
        state = self.state
        classroom = self.state.classroom
        self.courses.clear()
        self.courses.addItems(state.library.names())
        self.courses.setCurrentText(state.course)
        histories = [classroom.history(id_, simulated) for id_ in classroom.trainees for simulated in (False, True)]
        histories = [history for history in histories if history.runs or not history.simulated]
        self._keys = [(history.trainee.id, history.simulated) for history in histories]
        if state.chosen and state.chosen not in self._keys:  # Its last simulated run has been moved.
            state.chosen = (state.chosen[0], False)
        with QSignalBlocker(self.list):
            while self.list.count() > len(histories):
                self.list.takeItem(len(histories))
            for index, history in enumerate(histories):
                item = self.list.item(index) or QListWidgetItem(self.list)
                item.setText(f"{history.name}\n    {wording.place(history.progress, history.runs)}")
                item.setSizeHint(QSize(0, lines_px(self, 2.7)))  # Some scripts' lines are taller.
            self.list.setCurrentRow(self._keys.index(state.chosen) if state.chosen in self._keys else -1)
        self._edit.setEnabled(state.history is not None)
        self._remove.setEnabled(state.history is not None)

    def _ask(self, trainee: Trainee | None) -> None:
        state = self.state

        def save(name: str, straight: bool) -> None:
            if trainee is None:
                state.choose(state.store.add_trainee(name, straight))
            else:
                state.store.edit_trainee(trainee.id, name, straight)
            state.reload()

        is_accepted(TraineeDialog(self, trainee, save))

    def _remove_chosen(self) -> None:
        if history := self.state.history:
            self.state.do("Not removed.", partial(self.state.store.remove_trainee, history.trainee.id))


class TraineeDialog(QDialog):
    """Asks for a trainee's name and start. `save` is given both, and may raise InputError."""

    def __init__(self, parent: QWidget, trainee: Trainee | None, save: Callable[[str, bool], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Edit trainee" if trainee else "New trainee")
        self._save = save
        self.name = QLineEdit(trainee.name if trainee else "")
        self.start = QComboBox()
        self._fault = label(wrap=True)
        self.start.addItems(["Ramp: up to each level's delay in steps", "Straight: the full delay from the first run"])
        self.start.setCurrentIndex(_STRAIGHT if trainee and trainee.straight else _RAMP)
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Start", self.start)
        self.setLayout(column(form, self._fault, ok_cancel_buttons(self), margin=12))

    def accept(self) -> None:
        """Only once they have been saved."""
        try:
            self._save(self.name.text(), self.start.currentIndex() == _STRAIGHT)
            super().accept()
        except InputError as error:
            self._fault.setText(f"⚠ {error}")
