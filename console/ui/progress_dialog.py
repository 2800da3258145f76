"""Long work, with progress and a way to cancel. It gets its own process, so that the window keeps beating."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from functools import partial
from multiprocessing.sharedctypes import RawArray
from typing import Any

from PySide6.QtCore import QEventLoop, Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from console.core import worker
from console.core.errors import InputError
from console.ui.jobs import Background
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

    loop = QEventLoop()
    timer = QTimer(interval=30)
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
    except BrokenExecutor as error:
        raise InputError("the process that was doing it died, perhaps for lack of memory") from error


class BackgroundJob(Background):
    """Like `with_progress`, but the window stays in use, and the process is kept. A new job cancels the last."""

    advanced = Signal(float)  # The share that is done.
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._wanted: tuple[Callable[[Any], object], str, tuple[Any, ...]] | None = None
        self._timer.setInterval(15)

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def start(self, then: Callable[[Any], object], function: str, *arguments: Any) -> None:
        """`then` is given the result."""
        self.cancel()
        self._wanted = (then, function, arguments)
        self._poll()

    def cancel(self) -> None:
        self._board[worker.CANCELLED] = True
        self._wanted = None

    def _poll(self) -> None:
        super()._poll()
        if self._wanted and not self._jobs:  # Only now is the board free.
            then, function, arguments = self._wanted
            self._board[:] = [0.0, False]
            self.call(function, *arguments, then=partial(self._end, then), failed=partial(self._end, self.failed.emit))
        elif not self._board[worker.CANCELLED]:
            self.advanced.emit(self._board[worker.DONE])

    def _end(self, then: Callable[[Any], object], outcome: Any) -> None:
        if not self._board[worker.CANCELLED]:
            self._wanted = None
            then(outcome)
