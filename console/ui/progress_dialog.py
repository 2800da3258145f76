"""A job that the user waits for, behind a dialog that shows its progress and can cancel it."""

from concurrent.futures import CancelledError, Future
from typing import Any

from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtWidgets import QProgressDialog, QWidget

from console.core.errors import InputError
from console.ui.jobs import Job, JobRunner, result_of
from console.ui.widgets import PROGRESS_STEPS, Say, label


def with_progress(parent: QWidget, text: str, function: str, *arguments: Any) -> Any:
    """Run a job in a new process, and return its result, or None if it was cancelled. Raises what the job raised."""
    dialog = QProgressDialog("", "Cancel", 0, PROGRESS_STEPS + 1, parent)  # At its maximum, it would close itself.
    dialog.setLabel(label(text))
    dialog.setWindowTitle("Farhand")
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    dialog.show()
    runner = JobRunner()
    loop = QEventLoop()
    outcome: Future[Any] | None = None

    def advance(share: float) -> None:
        if dialog.wasCanceled() or not dialog.isVisible():
            runner.interrupt()
        else:
            dialog.setValue(round(share * PROGRESS_STEPS))

    def ended(future: Future[Any]) -> None:
        nonlocal outcome
        outcome = future
        loop.quit()

    runner.advanced.connect(advance)
    runner.add(Job(function, arguments, ended))
    loop.exec()
    runner.advanced.disconnect(advance)
    runner.close()  # If the application is quitting, the job ends too.
    dialog.close()
    dialog.deleteLater()
    try:
        return None if outcome is None else result_of(outcome)
    except CancelledError:
        return None


def with_progress_and_status(parent: QWidget, status: Say, text: str, function: str, *arguments: Any) -> Any:
    """Like `with_progress`, but a refusal also gives None. `status` is told why there is no result, or else ""."""
    try:
        result = with_progress(parent.window(), text, function, *arguments)
    except InputError as error:
        status(f"⚠ {error}")
        return None
    status("Cancelled." if result is None else "")
    return result
