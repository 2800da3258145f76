"""Opens the console's window, and runs it until it closes."""

from collections.abc import Callable

from PySide6.QtWidgets import QApplication

from console.engine.session import Session
from console.settings.model import Scenario
from console.settings.preferences import Preferences
from console.ui.application import application, close_on_signals, fit, run
from console.ui.excepthook import ExceptHook
from console.ui.preferences import PreferenceKeeper
from console.ui.stop_keys import StopKeys
from console.ui.window import Window


def make_window(
    session: Session, scenario: Scenario, timed: bool = False, preferences: Preferences | None = None
) -> Window:
    """With no `preferences`, nothing is restored or kept."""
    app = application()
    window = Window(session, scenario, timed)
    app.installEventFilter(StopKeys(window, session))
    if preferences is None:
        fit(window)
    else:
        PreferenceKeeper(window, preferences).show()
    return window


def show(
    session: Session,
    scenario: Scenario,
    begin: Callable[[], None] | None = None,
    preferences: Preferences | None = None,
) -> list[object]:
    """With `begin`, this is a timed run: it starts once the window is up, and its notices are returned."""
    window = make_window(session, scenario, begin is not None, preferences)
    ExceptHook(window, session, window.reminder.tell).watch()
    close_on_signals()
    if begin is not None:
        QApplication.processEvents()
        window.repaint()
        begin()
    run()
    return window.notices
