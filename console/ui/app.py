"""Opens the console's window, and runs it until it closes."""

from collections.abc import Callable

from PySide6.QtWidgets import QApplication

from console.engine.session import Session
from console.settings.model import Scenario
from console.settings.preferences import Preferences
from console.ui.application import application, close_on_signals, fit, run
from console.ui.excepthook import Mishaps
from console.ui.remembering import Remembering
from console.ui.safety_bar import StopKeys
from console.ui.window import Window


def make_window(session: Session, scenario: Scenario, timed: bool = False, memory: Preferences | None = None) -> Window:
    """With no `memory`, nothing is restored or kept."""
    app = application()
    window = Window(session, scenario, timed)
    app.installEventFilter(StopKeys(window, session))
    if memory is None:
        fit(window)
    else:
        Remembering(window, memory).show()
    return window


def show(
    session: Session, scenario: Scenario, begin: Callable[[], None] | None = None, memory: Preferences | None = None
) -> list[object]:
    """With `begin`, this is a timed run: it starts once the window is up, and its notices are returned."""
    window = make_window(session, scenario, begin is not None, memory)
    Mishaps(window, session, window.reminder.tell).watch()
    close_on_signals()
    if begin is not None:
        QApplication.processEvents()
        window.repaint()
        begin()
    run()
    return window.notices
