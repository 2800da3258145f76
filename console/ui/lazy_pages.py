"""Tabs whose pages are built when they are first opened."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from console.ui.widgets import tab_bar


class LazyPages(QStackedWidget):
    """Each is built when first opened, so that no one step is long enough to stop the window's heartbeat."""

    def __init__(self, builders: dict[str, Callable[[], QWidget]], beat: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self._beat = beat
        self._builders = builders
        self._built = dict[str, QWidget]()
        self.tabs = tab_bar()
        for name in builders:
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(lambda index: self.open(self.tabs.tabText(index)))
        self.open(self.tabs.tabText(0))

    @property
    def name(self) -> str:
        """Of the page on show."""
        return self.tabs.tabText(self.tabs.currentIndex())

    def open(self, name: str) -> Any:
        """Turn to a page, building it if need be, and return it."""
        if name not in self._built:
            self._built[name] = self._builders[name]()
            self._beat()
            self.addWidget(self._built[name])
        self.setCurrentWidget(self._built[name])
        self._beat()
        self.tabs.setCurrentIndex(list(self._builders).index(name))
        return self._built[name]

    def close_all(self) -> None:
        """Close every page that has been built."""
        for page in self._built.values():
            page.close()
