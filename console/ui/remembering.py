"""Puts the window back as it was left, and keeps its layout and settings as they change."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QObject, QTimer
from PySide6.QtWidgets import QSplitter

from console.engine.messages import Applied, Started
from console.errors import InputError
from console.memory import Memory
from console.settings.limits import stricter
from console.settings.scenario import changed, differences, load
from console.ui.application import fit

if TYPE_CHECKING:
    from console.ui.window import Window

_SETTLE_MS, _LOOK_MS = 1000, 300
_WIDEST_PX = 100_000


class Remembering(QObject):
    def __init__(self, window: "Window", memory: Memory) -> None:
        super().__init__(window)
        self._window, self._memory, self._complained = window, memory, False
        self._usual: dict[QSplitter, list[int]] = {}
        self._soon = QTimer(self, interval=_SETTLE_MS, singleShot=True)  # Not only on closing, which a crash skips.
        self._soon.timeout.connect(self.save)
        window.settings.changed.connect(lambda: self._soon.start())
        window.live.noticed.connect(lambda notice: isinstance(notice, Started | Applied) and self._soon.start())
        looking = QTimer(self, interval=_LOOK_MS)  # Workspaces build their parts when first needed.
        looking.timeout.connect(self._adopt_splitters)
        looking.start()
        window.closing.connect(self.save)
        window.scenarios.layout_reset.connect(self._reset_layout)

    def show(self) -> None:
        window, memory = self._window, self._memory
        # Qt moves it back on to a screen if its own has gone.
        if window.restoreGeometry(QByteArray.fromBase64(memory.layout.geometry.encode(errors="replace"))):
            window.show()
        else:
            fit(window)
        self._adopt_splitters()
        if memory.given is None:
            tabs = window.workspaces.tabs
            if memory.layout.tab in map(tabs.tabText, range(tabs.count())):
                window.workspaces.open(memory.layout.tab)
            if differences(load(), memory.scenario):
                window.say("These are your last settings. Scenario > Back to the defaults starts afresh.")
        if memory.news:
            window.reminder.tell(" ".join(memory.news))

    def save(self) -> None:
        window, layout = self._window, self._memory.layout
        layout.geometry, layout.tab = window.saveGeometry().toBase64().toStdString(), self._tab()
        scenario = window.trials.console_scenario  # Never a trial's.
        with suppress(InputError):  # The panels may be ahead of the run, or hold what was refused.
            draft = window.settings.scenario()
            scenario = changed(scenario, stricter(draft, scenario)) if scenario else draft
        try:
            self._memory.keep(scenario or self._memory.scenario)
        except InputError as error:
            if not self._complained:
                self._complained = True
                window.reminder.tell(f"Settings and safety limits will not be remembered: {error}")

    def _tab(self) -> str:
        tabs = self._window.workspaces.tabs
        return tabs.tabText(tabs.currentIndex())

    def _splitters(self) -> Iterator[tuple[str, QSplitter]]:
        """Those of the tab on show, named by what they hold."""
        for splitter in self._window.findChildren(QSplitter):
            if splitter.isVisible() and splitter.window() is self._window:
                parts = (type(splitter.widget(index)).__name__ for index in range(splitter.count()))
                yield f"{self._tab()}: {' | '.join(parts)}", splitter

    def _adopt_splitters(self) -> None:
        for name, splitter in self._splitters():
            if splitter in self._usual:
                continue
            self._usual[splitter] = splitter.sizes()
            sizes = self._memory.layout.splitters.get(name, [])
            if len(sizes) == splitter.count() and all(0 < size < _WIDEST_PX for size in sizes):  # None stays shut.
                splitter.setSizes(sizes)
            splitter.splitterMoved.connect(lambda *_, n=name, s=splitter: self._moved(n, s))

    def _moved(self, name: str, splitter: QSplitter) -> None:
        self._memory.layout.splitters[name] = splitter.sizes()

    def _reset_layout(self) -> None:
        self._memory.layout.splitters.clear()
        self._window.showNormal()
        fit(self._window)
        for splitter, sizes in self._usual.items():
            if all(sizes):
                splitter.setSizes(sizes)
