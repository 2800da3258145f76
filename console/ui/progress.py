"""Long work, with progress and a way to cancel. It gets its own process, so that the window keeps beating."""

from concurrent.futures import CancelledError
from multiprocessing.sharedctypes import RawArray
from typing import Any

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QProgressDialog, QWidget

from console import worker
from console.ui.widgets import label

_STEPS = 1000


def with_progress(parent: QWidget, text: str, function: str, *arguments: Any) -> Any:
    """Call "module:name" with these arguments and a progress callback. Returns None if it was cancelled."""
    dialog = QProgressDialog("", "Cancel", 0, _STEPS + 1, parent)
    dialog.setLabel(label(text))
    dialog.setWindowTitle("Farhand")
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    dialog.show()
    board = RawArray("d", 2)

    def poll() -> None:
        board[worker.CANCELLED] = dialog.wasCanceled() or not dialog.isVisible()
        if future.done():
            loop.quit()
        elif not board[worker.CANCELLED]:
            dialog.setValue(round(board[worker.DONE] * _STEPS))

    loop, timer = QEventLoop(), QTimer(interval=30)
    with worker.pool(board=board) as pool:
        future = pool.submit(worker.call, function, *arguments)
        future.add_done_callback(lambda _: pool.shutdown(wait=False))
        timer.timeout.connect(poll)
        timer.start()
        loop.exec()
        timer.stop()
        board[worker.CANCELLED] = True  # If the application is quitting, the work ends too.
    dialog.close()
    dialog.deleteLater()
    try:
        return future.result()
    except CancelledError:
        return None
