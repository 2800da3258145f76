"""Starts Qt, for the console or for the review view alone."""

import gc
import os
import signal
import sys

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QWidget

from console.core.errors import InputError
from console.core.process_signals import terminate_on_console_close
from console.ui import theme
from resources import bundled


def application() -> QApplication:
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
            raise InputError("there is no display for the window; simulate and run work without one")
        app = QApplication(["farhand"])
    if not app.styleSheet():  # Again, it would restyle every window there has been, while Python may be freeing one.
        theme.apply(app)
    app.setWindowIcon(QIcon(str(bundled("icons")["farhand"])))
    return app


def fit(window: QWidget) -> None:
    """Shows it, as large as suits the screen."""
    room = window.screen().availableGeometry()
    window.resize(min(1600, room.width()), min(900, room.height()))
    if room.height() < 960:  # With its title bar, it would not fit.
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()


def close_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QApplication.closeAllWindows())
    terminate_on_console_close()


def run() -> None:
    """Until the last window closes."""
    if not any(window.isVisible() for window in QApplication.topLevelWidgets()):
        return  # It has closed already, and Qt would wait for ever.
    awake = QTimer(interval=200)
    awake.timeout.connect(lambda: None)  # Python sees a signal only while it runs.
    awake.start()
    gc.freeze()  # Going through all that is loaded by now would cost several frames, each time.
    QApplication.exec()
