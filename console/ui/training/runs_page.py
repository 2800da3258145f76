"""A trainee's history, newest first, beside the debrief of the chosen run."""

from PySide6.QtGui import QCloseEvent

from console.ui import theme
from console.ui.item_table import ItemTable
from console.ui.training.debrief import Debrief
from console.ui.training.page import TrainingPage
from console.ui.training.state import TrainingState
from console.ui.widgets import row
from console.workflows.training import wording
from console.workflows.training.records import TrainingRun

_RESULT_COLUMN = 4


class RunsPage(TrainingPage):
    """The Runs page."""

    def __init__(self, state: TrainingState) -> None:
        super().__init__(state)
        self.table = ItemTable(
            {
                "Started": lambda run: f"{run.when:%b %d, %H:%M}",
                "Level": lambda run: f"★ {run.level_title}" if run.expert else run.level_title,
                "Time (s)": lambda run: wording.score_of(run, "time_s"),
                "Errors": lambda run: wording.score_of(run, "errors"),
                "Result": lambda run: wording.verdict(run) if run.counted else f"({run.ending})",
            },
            (),
            _colour,
        )
        self.table.setSelectionMode(ItemTable.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(lambda *_: self._show_chosen())
        self.table.fit_columns(stretched=1)
        self.debrief = Debrief(state)
        layout = row(self.table, self.debrief, margin=10, spacing=12)
        layout.setStretch(0, 6)
        layout.setStretch(1, 5)
        self.setLayout(layout)

    def refresh(self) -> None:
        """List the chosen trainee's runs, with the debriefed one selected."""
        runs = self.state.history.runs[::-1] if self.state.history else []
        self.table.show_items(runs)
        self.table.selectRow(next((i for i, run in enumerate(runs) if run.id == self.state.debriefed), 0))
        if not runs:
            self.debrief.show_run(None)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.debrief.show_run(None)  # Saves a note that is still being typed.

    def _show_chosen(self) -> None:
        if chosen := self.table.chosen:
            self.state.debriefed = chosen[0].id
            self.debrief.show_run(chosen[0])


def _colour(run: TrainingRun, column: int) -> str:
    if not run.counted:
        return theme.MUTED
    if column != _RESULT_COLUMN or run.passed is None:
        return theme.TEXT
    return theme.GREEN if run.passed else theme.ORANGE
