"""The course's levels, and how far the trainee has come in each."""

from console.tasks.registry import TASKS, instructions
from console.ui import theme
from console.ui.item_table import ItemTable
from console.ui.training.page import TrainingPage
from console.ui.training.state import TrainingState
from console.ui.widgets import column, label
from console.workflows.training import wording
from console.workflows.training.progress import CAPPED, NEW, STARTED, LevelProgress, course_progress

_COLOURS = {NEW: theme.MUTED, STARTED: theme.TEXT, CAPPED: theme.ORANGE}
_PROGRESS_COLUMN = 3


class LevelsPage(TrainingPage):
    """A click picks the level for the next run."""

    def __init__(self, state: TrainingState) -> None:
        super().__init__(state)
        self.table = ItemTable(
            {
                "Level": lambda each: f"{state.classroom.course.levels.index(each.level) + 1}. {each.level.title}",
                "Task": lambda each: TASKS[each.level.task.name].title or each.level.task.name,
                "Round trip and aids": lambda each: wording.setup(each.level),
                "Progress": wording.progress,
            },
            (),
            _colour,
        )
        self.table.fit_columns(stretched=2)
        self.table.setSelectionMode(ItemTable.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(lambda *_: self._picked())
        self._about = label(name="muted", wrap=True)
        self._goal = label(wrap=True)
        self._how = label(name="muted", wrap=True)
        self._showing = False
        self.setLayout(column(self._about, self.table, self._goal, self._how, margin=10, spacing=8))

    def refresh(self) -> None:
        """Show the chosen trainee's progress, with the next level selected."""
        state = self.state
        found = self.state.next_run()
        items = state.history.progress if state.history else course_progress(state.classroom.course, [])
        self._about.setText(f"{state.classroom.course.title}. {state.classroom.course.about}")
        self._showing = True
        if items != self.table.items:
            self.table.show_items(items)
        chosen = found[1].level.id if found else state.picked
        index = next((i for i, each in enumerate(items) if each.level.id == chosen), None)
        if index is None:
            self.table.clearSelection()
        else:
            self.table.selectRow(index)
        self._showing = False
        level = None if index is None else items[index].level
        self._goal.setText(wording.goal(level) if level else "")
        self._how.setText(f"{instructions(level.task)} {level.note}" if level else "")

    def _picked(self) -> None:
        if not self._showing and (chosen := self.table.chosen):
            self.state.pick(chosen[0].level.id)


def _colour(each: LevelProgress, column_: int) -> str:
    return _COLOURS.get(each.status, theme.GREEN) if column_ == _PROGRESS_COLUMN else theme.TEXT
