"""The whole class at a glance."""

from console.ui.item_table import ItemTable
from console.ui.training.page import TrainingPage
from console.ui.training.report_buttons import report_buttons
from console.ui.training.state import TrainingState
from console.ui.widgets import STRETCH, column, label, row
from console.workflows.training import wording
from console.workflows.training.classroom import TraineeHistory


class ClassPage(TrainingPage):
    """A row for each trainee. A click chooses them."""

    def __init__(self, state: TrainingState) -> None:
        super().__init__(state)
        self.table = ItemTable(
            {
                "Trainee": lambda history: history.name,
                "Levels": lambda history: " ".join(wording.SIGNS[each.status] for each in history.progress),
                "Stopped at": lambda history: wording.place(history.progress, history.runs),
                "Start": lambda history: "straight" if history.trainee.straight else "ramp",
                "Runs": lambda history: str(sum(run.counted for run in history.runs)),
                "Last run": _last_run,
            },
            (),
        )
        self.table.fit_columns(stretched=2)
        self.table.setSelectionMode(ItemTable.SelectionMode.SingleSelection)
        self.table.clicked.connect(lambda index: self._choose(self.table.items[index.row()]))
        key = label("   ".join(f"{sign} {status}" for status, sign in wording.SIGNS.items()), "muted")
        self.setLayout(column(row(key, STRETCH, report_buttons(state, self, whole_class=True)), self.table, margin=10))

    def refresh(self) -> None:
        """List the trainees again."""
        if (histories := self.state.classroom.histories()) != self.table.items:
            self.table.show_items(histories)

    def _choose(self, history: TraineeHistory) -> None:
        self.state.choose(history.trainee.id, history.simulated)


def _last_run(history: TraineeHistory) -> str:
    return f"{history.runs[-1].when:%Y-%m-%d %H:%M}" if history.runs else ""
