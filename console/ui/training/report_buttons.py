"""The buttons that save a trainee's or a class's report."""

from datetime import date
from functools import partial

from PySide6.QtWidgets import QWidget

from console.ui.file_dialogs import choose_file
from console.ui.progress_dialog import with_progress
from console.ui.training.state import TrainingState
from console.ui.widgets import button, container, row
from console.workflows.training.course_library import file_stem


def report_buttons(state: TrainingState, parent: QWidget, whole_class: bool) -> QWidget:
    """For the whole class, or else for the chosen trainee."""

    def save(kinds: list[str]) -> None:
        trainee = None if whole_class or state.history is None else state.history.trainee
        start = state.store.folder / f"{file_stem(trainee.name if trainee else 'class')}_{date.today()}"
        if target := choose_file(parent, "Save", kinds, start, save=True):
            with state.trying("Not saved."):
                job = (
                    "console.workflows.training.report:export",
                    state.store.folder,
                    state.course,
                    trainee and trainee.id,
                    target,
                )
                if with_progress(parent.window(), f"Writing {target.name}", *job):
                    state.host.say(f"Saved {target}")

    whose = "class" if whole_class else "trainee"
    return container(row(
        button(f"Save {whose} report…", partial(save, ["Web page (*.html)", "PDF (*.pdf)"]), "With its curves"),
        button("Save CSV…", partial(save, ["CSV (*.csv)"]), "One row a run, with every score"),
    ))  # fmt: skip
