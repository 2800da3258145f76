"""Keeps a window's size and its splitters as the user left them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, QObject, QTimer
from PySide6.QtWidgets import QSplitter, QWidget
from shiboken6 import isValid

from console.settings.preferences import WindowLayout
from console.ui.application import fit

_LOOK_MS = 300
_WIDEST_PX = 100_000


class LayoutKeeper(QObject):
    """Applies a stored layout to a window, and updates it as the user drags."""

    def __init__(self, window: QWidget, layout: WindowLayout, tab: Callable[[], str]) -> None:
        """`tab` names the tab on show."""
        super().__init__(window)
        self._window = window
        self._layout = layout
        self._tab = tab
        self._usual: dict[QSplitter, list[int]] = {}
        looking = QTimer(self, interval=_LOOK_MS)  # Workspaces build their parts when first needed.
        looking.timeout.connect(self._adopt_splitters)
        looking.start()

    def show(self) -> None:
        """Show the window where it was left."""
        # Qt moves it back on to a screen if its own has gone.
        if self._window.restoreGeometry(QByteArray.fromBase64(self._layout.geometry.encode(errors="replace"))):
            self._window.show()
        else:
            fit(self._window)
        self._adopt_splitters()

    def take(self) -> WindowLayout:
        """The layout as it is now, to be stored."""
        self._layout.geometry = self._window.saveGeometry().toBase64().toStdString()
        self._layout.tab = self._tab()
        return self._layout

    def reset(self) -> None:
        """Back to the usual size and shares."""
        self._layout.splitters.clear()
        self._window.showNormal()
        fit(self._window)
        for splitter, sizes in self._usual.items():
            if isValid(splitter) and all(sizes):
                splitter.setSizes(sizes)

    def _adopt_splitters(self) -> None:
        """Those on show, named by what they hold."""
        for splitter in self._window.findChildren(QSplitter):
            if splitter in self._usual or not splitter.isVisible() or splitter.window() is not self._window:
                continue
            parts = (_stored_name(splitter.widget(index)) for index in range(splitter.count()))
            name = f"{self._tab()}: {' | '.join(parts)}"
            self._usual[splitter] = splitter.sizes()
            sizes = self._layout.splitters.get(name, [])
            if len(sizes) == splitter.count() and all(0 < size < _WIDEST_PX for size in sizes):  # None stays shut.
                splitter.setSizes(sizes)
            splitter.splitterMoved.connect(partial(self._moved, name, splitter))

    def _moved(self, name: str, splitter: QSplitter, *_: int) -> None:
        self._layout.splitters[name] = splitter.sizes()


def _stored_name(part: QWidget | None) -> str:
    """Users' layouts hold these, so a part whose class is renamed keeps the old name as its object name."""
    return (part.objectName() if part else "") or type(part).__name__
