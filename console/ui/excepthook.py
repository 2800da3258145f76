"""Stops the robot on an uncaught exception, logs it and tells the user."""

import sys
import threading
from types import TracebackType

from PySide6.QtCore import QObject, Signal

from console.engine import log
from console.engine.session import Session
from console.ui.widgets import Say


class ExceptHook(QObject):
    """With no session, it only logs and tells."""

    _happened = Signal(str)  # From any thread.

    def __init__(self, parent: QObject, session: Session | None, warn: Say) -> None:
        super().__init__(parent)
        self._session = session
        self._logged = set[str]()
        self._happened.connect(warn)

    def watch(self) -> None:
        """Install it, for every thread."""
        sys.excepthook = self.caught
        threading.excepthook = lambda news: self.caught(news.exc_type, news.exc_value or news.exc_type(), None)

    def caught(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """Handle one exception, as `sys.excepthook` would."""
        if self._session is not None:
            self._session.stop()
        if (told := log.described(error)) not in self._logged:  # It may come again with every frame.
            self._logged.add(told)
            log.uncaught(kind, error, trace)
        stopped = ", and has stopped the robot" if self._session else ""
        self._happened.emit(
            f"Farhand met an error of its own ({kind.__name__}){stopped}. "
            f"Help (F1) saves the log for a bug report. It is {log.path()}"
        )
