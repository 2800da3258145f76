"""Short jobs in one process that stays, so that only the first pays for starting and importing."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from multiprocessing.sharedctypes import RawArray
from typing import Any

from PySide6.QtCore import QObject, QTimer

from console.core import worker
from console.core.errors import InputError
from console.ui.widgets import Say


class Background(QObject):
    def __init__(self) -> None:
        super().__init__()
        self._pool: ProcessPoolExecutor | None = None
        self._board = RawArray("d", 2)
        self._jobs: list[tuple[Future[Any], Callable[[Any], None], Say]] = []
        self._timer = QTimer(self, interval=30)
        self._timer.timeout.connect(self._poll)

    def call(self, function: str, *arguments: Any, then: Callable[[Any], None], failed: Say) -> None:
        """Call "module:name" with these arguments and a progress callback. Jobs finish in order."""
        self._jobs.append((self._submit(worker.call, function, *arguments), then, failed))
        self._timer.start()

    def load(self, function: str) -> None:
        """Import it now, ahead of its first call."""
        self._submit(worker.load, function)

    def close(self) -> None:
        self._timer.stop()
        self._jobs.clear()
        self._board[worker.CANCELLED] = True
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)

    def _submit(self, *job: Any) -> Future[Any]:
        try:
            if self._pool is not None:
                return self._pool.submit(*job)
        except BrokenExecutor:
            pass
        self._pool = worker.pool(board=self._board)
        return self._pool.submit(*job)

    def _poll(self) -> None:
        while self._jobs and self._jobs[0][0].done():
            future, then, failed = self._jobs.pop(0)
            if (error := future.exception()) is None:
                then(future.result())
            else:
                failed(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")
        if not self._jobs:
            self._timer.stop()
