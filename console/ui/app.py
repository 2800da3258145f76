"""Starts Qt, and runs the window until it closes."""

import gc
import os
import signal
import sys
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from console.engine.session import Session
from console.errors import InputError
from console.settings.model import Scenario
from console.ui import theme
from console.ui.safety_bar import StopKeys
from console.ui.window import Window
from resources import bundled


def make_window(session: Session, scenario: Scenario, timed: bool = False) -> Window:
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
            raise InputError("there is no display for the window; simulate and run work without one")
        app = QApplication(["farhand"])
    theme.apply(app)
    app.setWindowIcon(QIcon(str(bundled("icons")["farhand"])))
    window = Window(session, scenario, timed)
    app.installEventFilter(StopKeys(window, session))
    room = window.screen().availableGeometry()
    window.resize(min(1600, room.width()), min(900, room.height()))
    if room.height() < 960:  # With its title bar, it would not fit.
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()
    return window


def show(session: Session, scenario: Scenario, begin: Callable[[], None] | None = None) -> list[object]:
    """With `begin`, this is a timed run: it starts once the window is up, and its notices are returned."""
    window = make_window(session, scenario, timed=begin is not None)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QApplication.closeAllWindows())
    if begin is not None:
        QApplication.processEvents()
        window.repaint()
        begin()
    gc.freeze()  # Going through all that is loaded by now would cost several frames, each time.
    QApplication.exec()
    return window.notices
