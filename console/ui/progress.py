"""Long work in a thread, with progress and a way to cancel. The window keeps beating meanwhile."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QProgressDialog, QWidget

from console.ui.widgets import label

Result = TypeVar("Result")
_STEPS = 1000


def with_progress(parent: QWidget, text: str, work: Callable[[Callable[[float], None]], Result]) -> Result | None:
    """`work` reports its share done. Returns its result, or None if it was cancelled, and raises what it raises."""
    dialog = QProgressDialog("", "Cancel", 0, _STEPS + 1, parent)
    dialog.setLabel(label(text))
    dialog.setWindowTitle("Farhand")
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    dialog.setMinimumDuration(300)
    done, cancelled = 0.0, False

    def report(share: float) -> None:
        nonlocal done
        done = share
        if cancelled:
            raise CancelledError

    def poll() -> None:
        nonlocal cancelled
        cancelled = cancelled or dialog.wasCanceled() or not parent.isVisible()
        if future.done():
            loop.quit()
        elif not cancelled:
            dialog.setValue(round(done * _STEPS))

    loop, timer = QEventLoop(), QTimer(interval=30)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work, report)
        timer.timeout.connect(poll)
        timer.start()
        loop.exec()
        timer.stop()
        cancelled = True  # If the application is quitting, the work ends too.
    dialog.close()
    dialog.deleteLater()
    try:
        return future.result()
    except CancelledError:
        return None
