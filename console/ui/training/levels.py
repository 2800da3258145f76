"""The course's levels, and how far the trainee has come in each."""

from console.tasks import TASKS, instructions
from console.ui import theme
from console.ui.review.table import Table
from console.ui.training.desk import Desk, Page
from console.ui.widgets import column, label
from console.workflows.training import wording
from console.workflows.training.progress import CAPPED, NEW, STARTED, LevelProgress, standings

_COLOURS = {NEW: theme.MUTED, STARTED: theme.TEXT, CAPPED: theme.ORANGE}


class LevelsPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.table = Table(
            {
                "Level": lambda each: f"{desk.room.course.levels.index(each.level) + 1}. {each.level.title}",
                "Task": lambda each: TASKS[each.level.task.name].title,
                "Round trip and aids": lambda each: wording.setup(each.level),
                "Progress": wording.progress,
            },
            (),
            _colour,
        )
        self.table.fit_columns(2)
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(lambda *_: self._picked())
        self._about = label(name="muted", wrap=True)
        self._goal = label(wrap=True)
        self._how = label(name="muted", wrap=True)
        self._showing = False
        self.setLayout(column(self._about, self.table, self._goal, self._how, margin=10, spacing=8))

    def refresh(self) -> None:
        desk = self.desk
        found = self.desk.next_run()
        items = desk.track.standings if desk.track else standings(desk.room.course, [])
        self._about.setText(f"{desk.room.course.title}. {desk.room.course.about}")
        self._showing = True
        if items != self.table.items:
            self.table.show_items(items)
        chosen = found[1].level.id if found else desk.picked
        index = next((i for i, each in enumerate(items) if each.level.id == chosen), None)
        self.table.clearSelection() if index is None else self.table.selectRow(index)
        self._showing = False
        level = None if index is None else items[index].level
        self._goal.setText(wording.goal(level) if level else "")
        self._how.setText(f"{instructions(level.task)} {level.note}" if level else "")

    def _picked(self) -> None:
        if not self._showing and (chosen := self.table.chosen):
            self.desk.pick(chosen[0].level.id)


def _colour(each: LevelProgress, column_: int) -> str:
    return _COLOURS.get(each.status, theme.GREEN) if column_ == 3 else theme.TEXT
