"""Puts the window back as it was left, and keeps its layout and settings as they change."""

from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from console.core.errors import InputError
from console.engine.messages import Applied, Started
from console.settings.limits import stricter
from console.settings.preferences import Preferences
from console.settings.scenario import changed, differences, load
from console.ui.layout import LayoutKeeper

if TYPE_CHECKING:
    from console.ui.window import Window

_SETTLE_MS = 1000


class PreferenceKeeper(QObject):
    """Stores the preferences soon after each change, and when the window closes."""

    def __init__(self, window: "Window", preferences: Preferences) -> None:
        super().__init__(window)
        self._window = window
        self._preferences = preferences
        self._complained = False
        tabs = window.workspaces.tabs
        self._layout = LayoutKeeper(window, preferences.layout, lambda: tabs.tabText(tabs.currentIndex()))
        self._soon = QTimer(self, interval=_SETTLE_MS, singleShot=True)  # Not only on closing, which a crash skips.
        self._soon.timeout.connect(self.save)
        window.settings.changed.connect(lambda: self._soon.start())
        window.live.noticed.connect(self._follow)
        window.closing.connect(self.save)
        window.scenarios.layout_reset.connect(self._layout.reset)

    def show(self) -> None:
        """Show the window as it was left, and say what was restored."""
        window = self._window
        preferences = self._preferences
        self._layout.show()
        if preferences.given is None:
            tabs = window.workspaces.tabs
            if preferences.layout.tab in map(tabs.tabText, range(tabs.count())):
                window.workspaces.open(preferences.layout.tab)
            if differences(load(), preferences.scenario):
                window.say("These are your last settings. Scenario > Back to the defaults starts afresh.")
        if preferences.news:
            window.reminder.tell(" ".join(preferences.news))

    def save(self) -> None:
        """Store them now. A failure is told once."""
        window = self._window
        self._preferences.layout = self._layout.take()
        scenario = window.trials.console_scenario  # Never a trial's.
        with suppress(InputError):  # The panels may be ahead of the run, or hold what was refused.
            draft = window.settings.scenario()
            scenario = changed(scenario, stricter(draft, scenario)) if scenario else draft
        try:
            self._preferences.keep(scenario or self._preferences.scenario)
        except InputError as error:
            if not self._complained:
                self._complained = True
                window.reminder.tell(f"Settings and safety limits will not be remembered: {error}")

    def _follow(self, notice: object) -> None:
        if isinstance(notice, Started | Applied):
            self._soon.start()
