"""The course editor. Runs use the saved course, and an edit that is left unsaved is kept as a copy."""

import secrets
from functools import partial
from itertools import count
from math import ceil
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QComboBox, QListWidget, QPushButton

from console.core.errors import InputError
from console.core.fields import checked
from console.core.wording import counted
from console.files.documents import read_document, write_document
from console.settings.scenario import merged
from console.ui.file_dialogs import choose_file
from console.ui.form import Form
from console.ui.training.page import TrainingPage
from console.ui.training.state import TrainingState
from console.ui.widgets import STRETCH, button, characters_px, column, container, label, menu_button, row, scroll_area
from console.workflows.training import wording
from console.workflows.training.classroom import Classroom
from console.workflows.training.course import Course, Level, judgeable
from console.workflows.training.curves import expert_time_s
from console.workflows.training.progress import runs_of
from resources import bundled

_FILTERS = ["Courses (*.toml)"]
_GENERAL = ("title", "kind", "note", "runs", "after_days", "timeout_s", "start_timeout_s", "layout", "scheme")


class CourseEditor(TrainingPage):
    """The Edit course page."""

    def __init__(self, state: TrainingState) -> None:
        super().__init__(state)
        self._shown: Course | None = None
        self._values: dict[str, Any] = {}
        self._headings = [Form(Course, "", (key,)) for key in ("title", "about")]
        for form in self._headings:
            form.edited.connect(lambda key, value: self._show(self._values | {key: value}))
        self._forms: list[Form] = []
        for keys in ((*_GENERAL, "task"), ("delay", "aids", "view", "criterion")):
            self._forms.append(form := Form(Level, "", keys))
            form.edited.connect(self.edit)
            state.host.live.beat()
        self.list = QListWidget()
        self.says = label(wrap=True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(lambda _: self._show_level())
        self.save = button("Save", self._save)
        self._revert = button("Revert", self._load)
        self._remove = button("Remove", self._remove_level, "Its runs stay in each trainee's history")
        self.experts = button("Take the time from expert runs", self._from_experts, "Their mean, rounded up")
        courses, menu = menu_button("Course")
        menu.addAction("New, as a copy of this one", self._copy)
        for name, path in bundled("courses").items():
            menu.addAction(f"New, from the bundled {name}", partial(self._add, path))
        menu.addAction("Import…", self._import)
        menu.addAction("Export…", self._export)
        order = button("↑", partial(self._shift, -1), "Earlier"), button("↓", partial(self._shift, 1), "Later")
        left = container(
            column(self._headings[0], self.list, row(button("Add", self.add_level, "A copy"), self._remove, *order))
        )
        left.setFixedWidth(characters_px(self, 36))
        forms = row(column(self._forms[0], STRETCH), column(self._forms[1], self.experts, STRETCH), spacing=16)
        forms.setContentsMargins(0, 0, 8, 0)
        forms.setStretch(0, 1)
        forms.setStretch(1, 1)
        bottom = row(self.says, courses, self._revert, self.save)
        bottom.setStretch(0, 1)
        self.setLayout(
            column(
                row(left, column(self._headings[1], label(name="rule"), scroll_area(container(forms))), spacing=14),
                bottom,
                margin=10,
            )
        )
        for control in self.findChildren(QPushButton):  # So that a click ends the edit in progress, in its own level.
            control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        state.leaving.connect(self._keep_unsaved)

    def refresh(self) -> None:
        """Load the course, if another has been opened."""
        if self._shown is not self.state.classroom.course:
            self._load()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._keep_unsaved()

    def edit(self, key: str, value: Any) -> None:
        """Of the chosen level."""
        level = self._levels()[self.list.currentRow()]
        changes = {key: value} | ({"criterion.score": "none"} if key == "task.name" else {})
        if key == "title" and not level["key"]:  # So that its runs stay its own.
            changes["key"] = level["title"]
        self._replace([merged(level, changes)], self.list.currentRow())

    def add_level(self) -> None:
        """Add a copy of the chosen level after it."""
        level = self._levels()[self.list.currentRow()]
        taken = {each["title"] for each in self._levels()}
        title = next(title for n in count(2) if (title := f"{level['title'][:110]} {n}") not in taken)
        self._replace([level, level | {"title": title, "key": secrets.token_hex(4)}], self.list.currentRow() + 1)

    def _levels(self) -> list[dict[str, Any]]:
        return list(self._values["levels"])

    def _replace(self, new: list[dict[str, Any]], chosen: int) -> None:
        levels = self._levels()
        index = self.list.currentRow()
        self._show(self._values | {"levels": [*levels[:index], *new, *levels[index + 1 :]]}, chosen)

    def _remove_level(self) -> None:
        self._replace([], self.list.currentRow())

    def _shift(self, by: int) -> None:
        levels = self._levels()
        index = self.list.currentRow()
        if 0 <= index + by < len(levels):
            levels.insert(index + by, levels.pop(index))
            self._show(self._values | {"levels": levels}, index + by)

    def _load(self) -> None:
        self._shown = self.state.classroom.course
        self._show(self._shown.model_dump(mode="json"))

    def _show(self, values: dict[str, Any], chosen: int | None = None) -> None:
        self._values = values
        index = self.list.currentRow() if chosen is None else chosen
        for form in self._headings:
            form.show_values(values)
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItems([f"{number}. {level['title']}" for number, level in enumerate(values["levels"], 1)])
            self.list.setCurrentRow(min(max(index, 0), self.list.count() - 1))
        self._remove.setEnabled(self.list.count() > 1)
        self._show_level()

    def _show_level(self) -> None:
        level = self._levels()[self.list.currentRow()]
        if scores := self.findChild(QComboBox, "criterion.score"):
            scores.clear()
            scores.addItems(judgeable(level["task"]["name"]))
        for form in self._forms:
            form.show_values(level)
        self.experts.setVisible(level["kind"] == "train")
        try:
            course = checked(Course, self._values)
        except InputError as error:
            self.says.setText(f"⚠ {error}")
            self._revert.setEnabled(True)
            return
        unsaved = course != self._shown
        chosen = course.levels[self.list.currentRow()]
        self.says.setText(wording.goal(chosen) + (f"\nNot saved yet.{self._at_stake(course)}" if unsaved else ""))
        self._revert.setEnabled(unsaved)

    def _at_stake(self, edited: Course) -> str:
        classroom = self.state.classroom
        before = {level.id: level for level in classroom.course.levels}
        afresh = [
            str(number)
            for number, level in enumerate(edited.levels, 1)
            if (old := before.get(level.id, level)) != level
            and not level.has_rules(old.rules())
            and runs_of(old, classroom.runs)
        ]
        return f" ⚠ Everyone will start level {', '.join(afresh)} afresh. Earlier runs are kept." if afresh else ""

    def _course(self) -> Course:
        if field := self.focusWidget():
            field.clearFocus()  # Ends the edit in progress.
        return checked(Course, self._values)

    def _save(self) -> None:
        state = self.state
        with state.trying("Not saved."):
            state.library.save(state.course, course := self._course())
            state.classroom = Classroom(course, state.classroom.trainees.values(), state.classroom.runs)
            state.host.say(f"Saved the course {state.course}")
            state.changed.emit()

    def _keep_unsaved(self) -> None:
        with self.state.trying("The unsaved edits to the course were not kept."):
            if self._shown is not None and (course := self._course()) != self._shown:
                self.state.host.say(
                    f"Kept the unsaved edits as the course {self.state.library.add(course, ' unsaved')}"
                )
        self._shown = None

    def _from_experts(self) -> None:
        with self.state.trying("Not changed."):
            mean_s, runs = expert_time_s(self._course().levels[self.list.currentRow()], self.state.classroom.runs)
            self.edit("criterion.time_s", ceil(mean_s))
            self.state.host.say(f"The mean of {counted(runs, 'expert run')} is {mean_s:.1f} s.")

    def _add(self, path: Path) -> None:
        with self.state.trying("Not added."):
            self.state.open_course(self.state.library.add(read_document(Course, path)))

    def _copy(self) -> None:
        with self.state.trying("Not copied."):
            name = self.state.library.add(self._course())
            self._shown = None  # The edits go to the copy.
            self.state.open_course(name)

    def _import(self) -> None:
        if path := choose_file(self, "Import a course", _FILTERS):
            self._add(path)

    def _export(self) -> None:
        with self.state.trying("Not exported."):
            course = self._course()
            if path := choose_file(self, "Export the course", _FILTERS, save=True):
                write_document(course, path)
                self.state.host.say(f"Saved {path}")
