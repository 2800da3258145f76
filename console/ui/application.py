"""Starts Qt, for the console or for the review view alone."""

import gc
import os
import signal
import sys

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QWidget

from console.core.errors import InputError
from console.core.process_signals import terminate_on_console_close
from console.ui import theme
from console.ui.collector import GarbageCollector
from resources import bundled

_USUAL_SIZE = QSize(1600, 900)
_TITLE_BAR_PX = 60
_WAKE_MS = 200


def application() -> QApplication:
    """The one QApplication, in the console's style. Raises InputError if there is no display."""
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
            raise InputError("there is no display for the window; simulate and run work without one")
        app = QApplication(["farhand"])
        GarbageCollector(app)
    if not app.styleSheet():  # Again, it would restyle every window there has been, while Python may be freeing one.
        theme.apply(app)
    app.setWindowIcon(QIcon(str(bundled("icons")["farhand"])))
    return app


def fit(window: QWidget) -> None:
    """Shows it, as large as suits the screen."""
    room = window.screen().availableGeometry()
    window.resize(_USUAL_SIZE.boundedTo(room.size()))
    if room.height() < _USUAL_SIZE.height() + _TITLE_BAR_PX:  # With its title bar, it would not fit.
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()


def close_on_signals() -> None:
    """Ctrl+C, SIGTERM and a closing terminal then close the windows in the usual way."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QApplication.closeAllWindows())
    terminate_on_console_close()


def run() -> None:
    """Until the last window closes."""
    if not any(window.isVisible() for window in QApplication.topLevelWidgets()):
        return  # It has closed already, and Qt would wait for ever.
    awake = QTimer(interval=_WAKE_MS)
    awake.timeout.connect(lambda: None)  # Python sees a signal only while it runs.
    awake.start()
    gc.freeze()  # Going through all that is loaded by now would cost several frames, each time.
    QApplication.exec()
